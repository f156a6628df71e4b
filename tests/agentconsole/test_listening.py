import socket
import sys

import pytest

from agentconsole.server.listening import begin_no_more_handshakes, has_callers_waiting


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux filters a socket")
def test_an_earlier_caller_is_served_and_a_later_one_is_never_connected():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = listener.getsockname()
        with socket.create_connection(address, timeout=10) as earlier:
            begin_no_more_handshakes(listener)
            with pytest.raises(TimeoutError):
                socket.create_connection(address, timeout=0.2)
            assert has_callers_waiting(listener)
            with listener.accept()[0] as accepted:
                earlier.sendall(b"POST")
                assert accepted.recv(4) == b"POST"
            assert not has_callers_waiting(listener)
