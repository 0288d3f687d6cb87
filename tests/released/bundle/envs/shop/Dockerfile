FROM python:3.11-slim
WORKDIR /app
COPY rea_sim-0.1.0-py3-none-any.whl ./
RUN python -m pip install --no-cache-dir ./rea_sim-0.1.0-py3-none-any.whl
RUN useradd --uid 10001 --no-create-home simulator && install -d -o simulator /data
COPY --chown=simulator capture.jsonl.gz ./
USER 10001
ENV MCP_HOST=0.0.0.0 MCP_PORT=18765 ENVIRONMENT_NAME=shop REA_SIM_DATA_DIR=/data
EXPOSE 18765
CMD ["rea-sim", "serve", "capture.jsonl.gz", "--no-mirror"]
