"""Makes the GPU builds of Paddle 2.2 and 2.4 load on a system of today that has no CUDA.

Each needs one name changed in its native core. The new name is no longer than the old, so a few bytes are overwritten
where they lie, and a file of 2 GB is never read or moved.
"""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TypeVar

from elftools.common.exceptions import ELFError
from elftools.elf.elffile import ELFFile
from elftools.elf.gnuversions import GNUVerNeedSection
from elftools.elf.hash import ELFHashTable
from elftools.elf.sections import Section, SymbolTableSection

from ..errors import CannotVerify

_S = TypeVar("_S", bound=Section)

_ANY_VERSION = (1).to_bytes(2, "little")
_OLD_CUDA, _NEW_CUDA = "libcudart.so.10.2", "libcudart.so.11.0"


def use_public_dlsym(site_packages: Path) -> None:
    """2.2.2 imports `_dl_sym@GLIBC_PRIVATE`, which glibc 2.34 removed."""
    with _opened(site_packages / "paddle/fluid/core_avx.so") as (elf, file):
        symbols = _section(elf, ".dynsym", SymbolTableSection)
        index = next(index for index, symbol in enumerate(symbols.iter_symbols()) if symbol.name == "_dl_sym")
        _overwrite(file, _section(elf, ".gnu.version", Section), index * len(_ANY_VERSION), _ANY_VERSION)
        _overwrite(file, _section(elf, ".dynstr", Section), symbols.get_symbol(index)["st_name"], b"dlsym\0")


def use_cuda_from_wheel(site_packages: Path) -> None:
    """2.4.2 links CUDA 10.2, which no wheel has. That of CUDA 11 has the same functions, and needs no driver."""
    shutil.copy(site_packages / "nvidia/cuda_runtime/lib" / _NEW_CUDA, site_packages / "paddle/libs")
    with _opened(site_packages / "paddle/fluid/libpaddle.so") as (elf, file):
        needs, names = _section(elf, ".gnu.version_r", GNUVerNeedSection), _section(elf, ".dynstr", Section)
        offset = 0
        for library, versions in list(needs.iter_versions()):
            if library.name == _OLD_CUDA:
                # CUDA names its one symbol version after the file. The entry for a version begins with the name's hash.
                version = next(versions)
                new_hash = ELFHashTable.elf_hash(_NEW_CUDA).to_bytes(4, "little")
                _overwrite(file, needs, offset + library["vn_aux"], new_hash)
                for name in (library["vn_file"], version["vna_name"]):
                    _overwrite(file, names, name, _NEW_CUDA.encode())
            offset += library["vn_next"]


@contextmanager
def _opened(library: Path) -> Iterator[tuple[ELFFile, IO[bytes]]]:
    try:
        with library.open("r+b") as file:
            yield ELFFile(file), file
    except (FileNotFoundError, ELFError, StopIteration) as error:
        raise CannotVerify(
            f"{library} is not the Linux build that unfluid knows; give an environment with this Paddle with --python"
        ) from error


def _section(elf: ELFFile, name: str, kind: type[_S]) -> _S:
    section = elf.get_section_by_name(name)
    if not isinstance(section, kind):
        raise ELFError(f"no section {name}")
    return section


def _overwrite(file: IO[bytes], section: Section, offset: int, content: bytes) -> None:
    file.seek(section["sh_offset"] + offset)
    file.write(content)
