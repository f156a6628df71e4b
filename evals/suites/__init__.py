"""Suites and their cases: the services, the routes, the pages, and files of cases."""
