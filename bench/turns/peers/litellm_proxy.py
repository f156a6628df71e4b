# /// script
# dependencies = [
#     "litellm[proxy]==1.108.22",
#     "httptools==0.9.0",
#     "openai==3.76.1",
#     "uvicorn==0.58.0",
#     "uvloop==0.24.0",
# ]
# ///
"""LiteLLM's proxy with no database, serving each MODEL under its own name."""

import argparse
import json
import os
import tempfile

OFFLINE = (
    "MODEL_COST_MAP",
    "ANTHROPIC_BETA_HEADERS",
    "AUTOROUTER_PRESETS",
    "BLOG_POSTS",
    "POLICY_TEMPLATES",
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", metavar="MODEL")
    parser.add_argument("--model-url", required=True)
    parser.add_argument("--port", type=int, required=True)
    args = parser.parse_args()

    # LiteLLM reads these on import, and otherwise fetches each file from GitHub.
    os.environ.update({f"LITELLM_LOCAL_{name}": "True" for name in OFFLINE})
    os.environ.update(LITELLM_TELEMETRY_DISABLED="true", LITELLM_MODE="PRODUCTION")
    os.environ.update(LITELLM_LOG="ERROR")
    from litellm.proxy.proxy_cli import run_server

    provider = {"api_base": args.model_url, "api_key": "none"}
    config = {
        "model_list": [
            {"model_name": name, "litellm_params": {"model": f"openai/{name}", **provider}}
            for name in args.models
        ],
        "general_settings": {"master_key": "sk-bench"},
    }
    with tempfile.NamedTemporaryFile("w", suffix=".yaml") as file:
        json.dump(config, file)
        file.flush()
        run_server(["--config", file.name, "--host", "127.0.0.1", "--port", str(args.port)])


if __name__ == "__main__":
    main()
