"""What each recorded call did, as the sightings around it show."""
