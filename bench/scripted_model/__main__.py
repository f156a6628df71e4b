import argparse

from aiohttp import web

from bench import scripted_model
from bench.scripted_model.server import make_app

parser = argparse.ArgumentParser(
    description=scripted_model.__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
)
parser.add_argument("--port", type=int, default=9100)
port = parser.parse_args().port
web.run_app(make_app(), host="127.0.0.1", port=port, access_log=None, backlog=2048)
