"""What holds between fields and between entities: links, embedded copies, counts and derived fields."""
