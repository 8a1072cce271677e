def test_nginx_is_installed(host):
    assert host.package("nginx").is_installed


def test_port_80_is_listening(host):
    assert host.socket("tcp://0.0.0.0:80").is_listening
