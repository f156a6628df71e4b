FROM python:3.11-slim AS build
RUN pip install --no-cache-dir uv==0.13.15 && uv venv /opt/agentconsole
ENV VIRTUAL_ENV=/opt/agentconsole UV_COMPILE_BYTECODE=1
WORKDIR /source
COPY requirements.txt .
RUN uv pip install -r requirements.txt
COPY . .
RUN uv pip install --no-deps .

FROM python:3.11-slim
RUN useradd --system agentconsole && install -d -m 700 -o agentconsole /data
COPY --from=build /opt/agentconsole /opt/agentconsole
ENV PATH=/opt/agentconsole/bin:$PATH AGENTCONSOLE_HOME=/data PYTHONUNBUFFERED=1
ENV AGENTCONSOLE_MODEL_CACHE=/data/models HF_HOME=/data/huggingface
# The first backup installs pg_dump in the user's cache.
ENV HOME=/data
USER agentconsole
EXPOSE 8000
CMD ["agentconsole", "serve", "--host", "0.0.0.0"]
