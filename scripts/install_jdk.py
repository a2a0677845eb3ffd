"""Install conda-forge's OpenJDK into a folder, for a machine with no Java that Spark can use."""

import asyncio
import ssl
import sys
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives.serialization import NoEncryption, pkcs12
from rattler import VirtualPackage, install, solve


async def install_jdk(folder: Path) -> None:
    packages = await solve(
        ["conda-forge"], ["openjdk 17.*"], virtual_packages=VirtualPackage.detect()
    )
    await install(packages, target_prefix=folder)


def share_authorities(folder: Path) -> None:
    """Have it trust what the machine trusts, as the system's Java would: a company's proxy, say."""
    found = ssl.create_default_context().get_ca_certs(binary_form=True)
    authorities = [
        pkcs12.PKCS12Certificate(x509.load_der_x509_certificate(one), b"authority %d" % number)
        for number, one in enumerate(found)
    ]
    if authorities:
        store = pkcs12.serialize_java_truststore(authorities, NoEncryption())
        (folder / "lib/jvm/lib/security/jssecacerts").write_bytes(store)


if __name__ == "__main__":
    asyncio.run(install_jdk(folder := Path(sys.argv[1]).resolve()))
    share_authorities(folder)
