"""Datasets that are made from receipts, and what each person may read of one."""
