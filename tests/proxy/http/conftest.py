import datetime
import ipaddress
import os
import shlex
import ssl
import sys
from contextlib import ExitStack, closing

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from proxy.http.scripted import NAME, Host, Scripted

from mcp_here.proxy.http import pool

# Follows the redirects as a browser would, and is as noisy as one. It may be given a certificate.
BROWSER = """
import ssl, sys, urllib.request as r
print("Opening")
trusting = [r.HTTPSHandler(context=ssl.create_default_context(cafile=f)) for f in sys.argv[2:]]
r.build_opener(r.ProxyHandler({}), *trusting).open(sys.argv[1])
"""


@pytest.fixture(autouse=True)
def no_proxies(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@pytest.fixture
def keep():
    """Closes what it is given at the end of the test, last first."""
    with ExitStack() as stack:
        yield lambda thing: stack.enter_context(closing(thing))


@pytest.fixture
def linked(keep):
    """Makes a scripted server, and a host that is linked to it."""

    def link(*script, **headers):
        server = keep(Scripted(*script))
        return server, keep(Host(server.url, **headers))

    return link


@pytest.fixture
def browser(tmp_path, monkeypatch):
    script = tmp_path / "browser.py"
    script.write_text(BROWSER)
    monkeypatch.setenv("BROWSER", f"{shlex.join([sys.executable, str(script)])} %s")


@pytest.fixture
def tls(tmp_path, monkeypatch):
    """A server's context, with a certificate that SSL_CERT_FILE trusts."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    subject, day = x509.Name.from_rfc4514_string("CN=test"), datetime.timedelta(days=1)
    names = [x509.DNSName(NAME), x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]
    certificate = (
        x509.CertificateBuilder(subject, subject, key.public_key(), 1, now - day, now + day)
        .add_extension(x509.SubjectAlternativeName(names), critical=False)
        .add_extension(x509.BasicConstraints(ca=True, path_length=None), critical=True)
        .sign(key, hashes.SHA256())
    )
    pem, path = serialization.Encoding.PEM, tmp_path / "server.pem"
    private = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    path.write_bytes(certificate.public_bytes(pem) + private)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path)
    monkeypatch.setenv("SSL_CERT_FILE", str(path))
    pool.tls.cache_clear()
    return context
