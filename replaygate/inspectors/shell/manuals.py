"""What programs do with their operands and their options. One that is not here may do anything."""

from typing import Literal, TypeAlias

from msgspec import Struct

from replaygate.inspectors.shell.options import names

Mode: TypeAlias = Literal["", "r", "w", "rw"]
"""`r` takes a file's content, and `w` creates, changes, moves or deletes it. Naming it is neither."""


class Manual(Struct, frozen=True):
    """Each list of options is one string, with spaces between them."""

    operands: Mode
    first: Mode | None = None
    """For the first operand, if it differs."""
    last: Mode | None = None
    """For the last of two or more operands, if it differs."""
    read: str = ""
    written: str = ""
    text: str = ""
    """`read`, `written` and `text` are the options that take a value, by what becomes of it."""
    changes: str = ""
    """The options with which it also writes its operands."""
    keeps: str = ""
    """The options with which it no longer writes them."""
    lists: str = ""
    """The options with which it only names them."""
    here: Mode = ""
    """For the working folder, if nothing else is named for it to write."""
    recursive: str = ""
    """The options with which it reaches all that is in a folder; `*` if it always does."""


def _each(programs: str, manual: Manual, prefix: str = "") -> dict[str, Manual]:
    return {prefix + program: manual for program in names(programs)}


TARGET_FOLDER = "-t --target-directory"
COPIERS = names("cp mv ln install rsync scp")
_RECURSIVE = "-r -R --recursive"

MANUALS = {
    **_each("test [ [[ ls dir vdir stat du df realpath readlink cd pushd popd namei lsattr", Manual("")),
    **_each("getfacl lsof fd fdfind eza exa lsd mountpoint findmnt for select case", Manual("")),
    "tree": Manual("", written="-o"),
    **_each("cat tac nl more bat batcat wc cut paste join comm cmp od hexdump strings file rev", Manual("r")),
    **_each("fold fmt pr column expand unexpand base32 basenc zcat bzcat xzcat zstdcat zless", Manual("r")),
    **_each("md5 md5sum sha1sum sha224sum sha256sum sha384sum sha512sum shasum b2sum cksum", Manual("r")),
    **_each("sum hd look diff3 zdiff zcmp zmore zipinfo lz4cat", Manual("r")),
    "sdiff": Manual("r", written="-o --output"),
    **_each("head tail", Manual("r", text="-n -c --lines --bytes")),
    **_each("grep egrep fgrep zgrep", Manual("r", read="--exclude-from", recursive=_RECURSIVE)),
    **_each("rg ag ack", Manual("r", read="--ignore-file", lists="--files", recursive="*")),
    **_each("sed gsed", Manual("r", changes="-i -I --in-place")),
    **_each("awk gawk mawk", Manual("r", changes="-i --include")),
    **_each("sort shuf", Manual("r", written="-o --output", text="-k -t -S")),
    **_each("base64 iconv", Manual("r", written="-o --output")),
    "jq": Manual("r"),
    "yq": Manual("r", changes="-i --inplace --in-place"),
    "less": Manual("r", written="-o -O --log-file"),
    "diff": Manual("r", recursive="-r --recursive"),
    "uniq": Manual("r", last="w", text="-f -s -w"),
    "xxd": Manual("r", last="w", text="-c -g -l -o -s -n"),
    "split": Manual("r", last="w", text="-a -b -C -l -n -t"),
    "xargs": Manual("r"),
    **_each("tee sponge rmdir unlink shred mkfifo", Manual("w")),
    **_each("touch truncate", Manual("w", text="-r --reference -d -t -s --size")),
    "mkdir": Manual("w", text="-m --mode"),
    "rm": Manual("w", recursive=_RECURSIVE),
    **_each("chmod chown chgrp chattr setfacl", Manual("w", text="--reference", recursive="-R --recursive")),
    "cp": Manual("r", last="w", text="-S --suffix", recursive=f"{_RECURSIVE} -a --archive"),
    # The content turns up under another name, where no entry would stop its reading.
    "mv": Manual("rw", last="w", text="-S --suffix", recursive="*"),
    "ln": Manual("r", last="w", text="-S --suffix"),
    "install": Manual("r", last="w", text="-m -o -g -S --mode --owner --group", changes="-d --directory"),
    "scp": Manual("r", last="w", text="-i -P -J -c -l -S", recursive="-r"),
    "rsync": Manual(
        "r",
        last="w",
        read="--files-from --exclude-from --include-from",
        written="--log-file",
        text="-e --rsh -f --include",
        changes="--remove-source-files",
        lists="-n --dry-run --list-only",
        recursive="-r -a --recursive --archive",
    ),
    **_each("gzip gunzip pigz bzip2 bunzip2 xz unxz", Manual("rw", keeps="-c --stdout -t --test -l --list")),
    "zip": Manual("r", first="w", changes="-m --move", recursive="-r --recurse-paths"),
    "unzip": Manual("", first="r", written="-d", keeps="-l -t -p -c -v -z -Z", here="w"),
    # A key that ssh logs in with, or an environment that a program is started in, is not shown or sent.
    **_each("ssh sftp", Manual("", text="-i", written="-E")),
    "ssh-add": Manual(""),
    **_each("docker podman docker-compose uv uvx", Manual("rw", text="--env-file")),
    **_each("source . sh bash dash zsh ksh python python2 python3", Manual("rw", first="r")),
    "node": Manual("rw", first="r", text="--env-file"),
    **_each("status ls-files check-ignore check-attr", Manual(""), "git "),
    **_each(
        "add diff show blame grep cat-file hash-object commit log", Manual("r", written="--output"), "git "
    ),
    **_each("checkout restore", Manual("w", keeps="-n --dry-run"), "git "),
    "git clean": Manual("w", keeps="-n --dry-run", here="w"),
    "git rm": Manual("w", keeps="--cached -n --dry-run", recursive="-r"),
    "git mv": Manual("rw", last="w", recursive="*"),
}
ANYTHING = Manual("rw")

CURL_WRITTEN = names("-o -c -D --output --output-dir --cookie-jar --dump-header --etag-save --stderr --trace")
CURL_WRITTEN |= names("--trace-ascii")
WGET_WRITTEN = names("-O -o -a -P --output-document --output-file --append-output --directory-prefix")
WGET_WRITTEN |= names("--save-cookies")
