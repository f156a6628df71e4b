from django.dispatch import Signal

run_ended = Signal()  # with `run`, in the transaction that ends it
