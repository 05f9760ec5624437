"""The cmdlets that touch files or hosts, or that pass paths on: their aliases, parameters and POSIX twins."""

import posixpath
from collections.abc import Callable

from replaygate.inspectors.paths import WILDCARD
from replaygate.inspectors.shell.script import UNKNOWN
from replaygate.inspectors.shell.windows.powershell.binding import Bound, Cmdlet, Twins
from replaygate.inspectors.shell.windows.powershell.values import ANY, NOTHING, Value, concatenated, gathered

_PATH = "Path|LiteralPath|PSPath|LP"
_FILTERS = "Filter Include Exclude Credential"
_NO_FILES = ("env:", "variable:", "function:", "alias:")


def _paths(bound: Bound) -> list[str]:
    """A filter narrows a folder to the names that match it."""
    paths = [path for path in bound["Path"].paths + bound[""].paths if not path.lower().startswith(_NO_FILES)]
    if not (names := [*bound["Filter"].paths, *bound["Include"].paths]):
        return paths
    folders = Value([(path.removesuffix("*") or ".").rstrip("/") for path in paths] or ["."])
    return list(concatenated([folders, Value(names)], "/").items)


def _contents(bound: Bound) -> list[str]:
    return [*_paths(bound), *bound["Path"].listed]


def _on(*program: str, files: Callable[[Bound], list[str]] = _paths) -> Twins:
    return lambda bound: [[*program, "--", *paths]] if (paths := files(bound)) else []


def _recursive(bound: Bound) -> list[str]:
    return ["-r"] if "Recurse" in bound or bound["Path"].is_deep else []


def _remove(bound: Bound) -> list[list[str]]:
    return _on("rm", *_recursive(bound), *["-f"] * ("Force" in bound))(bound)


def _copy(bound: Bound) -> list[list[str]]:
    return [["cp", *_recursive(bound), "--", *_contents(bound), *(bound["Destination"].paths or ["."])]]


def _move(bound: Bound) -> list[list[str]]:
    return [["mv", "--", *_paths(bound), *(bound["Destination"].paths or ["."])]]


def _rename(bound: Bound) -> list[list[str]]:
    name = bound["NewName"].text
    return [["mv", "--", path, posixpath.join(posixpath.dirname(path), name)] for path in _paths(bound)]


def _create(bound: Bound) -> list[list[str]]:
    kind, paths = bound["ItemType"].text.lower(), _paths(bound) or ["."]
    if "Name" in bound:
        paths = [posixpath.join(path, bound["Name"].text) for path in paths]
    if kind in ("symboliclink", "hardlink", "junction"):
        return [["ln", "--", *bound["Value"].paths, *paths]]
    return [["mkdir" if kind.startswith("d") else "touch", "--", *paths]]


def _search(bound: Bound) -> list[list[str]]:
    piped = bound["InputObject"]
    files = _contents(bound) + ([*piped.items, *piped.listed] if piped.listed else [])
    return (
        [["grep", *["-q"] * ("Quiet" in bound), "-e", bound["Pattern"].text, "--", *files]] if files else []
    )


def _request(bound: Bound) -> list[list[str]]:
    options = {"-o": "OutFile", "-T": "InFile"}
    files = [
        word for option, name in options.items() for path in bound[name].paths for word in (option, path)
    ]
    form = [path for field in (bound["Form"].table or {}).values() for path in field.listed]
    files += [word for path in form for word in ("-T", path)]
    method = ["-X", bound["Method"].text.upper()] if "Method" in bound else []
    proxy = ["-x", bound["Proxy"].text] if "Proxy" in bound else []
    return [["curl", *method, *proxy, *files, "--", *bound["Uri"].items]]


def _transfer(bound: Bound) -> list[list[str]]:
    if bound["TransferType"].text.lower().startswith("upload"):
        return [["curl", "-T", path, "--", *bound["Destination"].items] for path in bound["Source"].paths]
    return [
        ["curl", "-o", path, "--", *bound["Source"].items] for path in bound["Destination"].paths or ["."]
    ]


def _listing(bound: Bound) -> Value:
    named = bound["Path"].paths or ["."]
    if any(path.lower().startswith(_NO_FILES) for path in named):
        return ANY
    if "Filter" in bound or "Include" in bound:
        items = named = _paths(Bound(bound, Path=Value(named)))
    else:
        items = [path if WILDCARD.search(posixpath.basename(path)) else f"{path}/*" for path in named]
    return Value(items, is_list=True, is_deep="Recurse" in bound, listed=named)


def _item(bound: Bound) -> Value:
    return Value(paths := _paths(bound), listed=paths)


def _joined_path(bound: Bound) -> Value:
    return concatenated([bound["Path"], bound["ChildPath"], *(Value([x]) for x in bound[""].items)], "/")


def _parent(bound: Bound) -> Value:
    if bound.keys() - {"Path", "Parent", "Resolve"}:
        return ANY
    return Value([UNKNOWN if path.endswith(UNKNOWN) else f"{path}/.." for path in bound["Path"].paths])


def _piped(bound: Bound) -> Value:
    return bound["InputObject"]


def _selected(bound: Bound) -> Value:
    return ANY if bound.keys() & {"First", "Last", "Skip", "Index"} else _piped(bound)


def _reader(program: str, valued: str, positional: str = "") -> Cmdlet:
    twins = _on(program, files=_contents)
    return Cmdlet(f"{_PATH} {positional}", f"{_FILTERS} {valued}", piped="Path", twins=twins)


def _writer(positional: str, valued: str = "") -> Cmdlet:
    twins = _on("tee", files=lambda bound: bound["Path"].paths)
    return Cmdlet(positional, f"Encoding {valued}", "Force", twins=twins, output=lambda bound: NOTHING)


_NAMES = Cmdlet(_PATH, f"{_FILTERS} PathType", piped="Path", twins=_on("ls"))
_REQUEST = Cmdlet(
    "Uri",
    """Method OutFile InFile Body Form Headers ContentType UserAgent Proxy ProxyCredential Credential Token
    Authentication TimeoutSec|ConnectionTimeoutSeconds OperationTimeoutSeconds WebSession SessionVariable|SV
    MaximumRedirection MaximumRetryCount RetryIntervalSec Certificate CertificateThumbprint TransferEncoding
    SslProtocol HttpVersion CustomMethod|CM ResponseHeadersVariable|RHV StatusCodeVariable""",
    "UseBasicParsing",
    twins=_request,
)
_LOCATION = Cmdlet(_PATH, "StackName", piped="Path", twins=_on("cd"), output=lambda bound: NOTHING)
_PASSES_ON = Cmdlet("Property", piped="InputObject", output=_piped)

# Each name is followed by its aliases. `rf` and `fr` are for the real `rm -rf` of other systems.
_CMDLETS = {
    "Remove-Item ri rm rmdir rd del erase": Cmdlet(
        _PATH, f"{_FILTERS} Stream", "Recurse|rf|fr Force", piped="Path", twins=_remove
    ),
    "Copy-Item cpi cp copy": Cmdlet(
        f"{_PATH} Destination",
        f"{_FILTERS} ToSession FromSession",
        "Recurse Force",
        piped="Path",
        twins=_copy,
    ),
    "Move-Item mi mv move": Cmdlet(f"{_PATH} Destination", _FILTERS, "Force", piped="Path", twins=_move),
    "Rename-Item rni ren": Cmdlet(f"{_PATH} NewName", piped="Path", twins=_rename),
    "New-Item ni": Cmdlet(_PATH, "Name ItemType|Type Value|Target", "Force", twins=_create),
    "mkdir md": Cmdlet(_PATH, twins=_on("mkdir")),
    "Get-Content gc cat type": _reader("cat", "TotalCount|First|Head Tail|Last ReadCount Encoding Delimiter"),
    "Import-Csv ipcsv": _reader("cat", "Header Encoding", "Delimiter"),
    "Import-Clixml": _reader("cat", "First Skip"),
    "Import-PowerShellDataFile": _reader("cat", ""),
    "Format-Hex fhx": _reader("hexdump", "Count Offset Encoding InputObject"),
    "Get-FileHash": _reader("sha256sum", "InputStream", "Algorithm"),
    "Select-String sls": Cmdlet(
        f"Pattern {_PATH}",
        "Include Exclude Context Encoding InputObject",
        "Quiet",
        piped="InputObject",
        twins=_search,
    ),
    "Set-Content": _writer(f"{_PATH} Value"),
    "Add-Content ac": _writer(f"{_PATH} Value"),
    "Clear-Content clc": _writer(_PATH),
    "Out-File": _writer(f"{_PATH}|FilePath Encoding", "InputObject Width"),
    "Tee-Object tee": _writer(f"{_PATH}|FilePath", "InputObject Variable"),
    "Export-Csv epcsv": _writer(f"{_PATH} Delimiter", "InputObject"),
    "Compress-Archive": Cmdlet(
        f"{_PATH} DestinationPath",
        "CompressionLevel",
        piped="Path",
        twins=lambda bound: [["zip", "-r", "--", *bound["DestinationPath"].paths, *_contents(bound)]],
    ),
    "Expand-Archive": Cmdlet(
        f"{_PATH} DestinationPath",
        piped="Path",
        twins=lambda bound: _on("unzip", "-d", *(bound["DestinationPath"].paths[:1] or ["."]))(bound),
    ),
    "Invoke-WebRequest iwr": _REQUEST,
    "Invoke-RestMethod irm": _REQUEST,
    "Start-BitsTransfer": Cmdlet("Source Destination", "TransferType DisplayName Priority", twins=_transfer),
    "Invoke-Sqlcmd": Cmdlet(
        "Query",
        "ServerInstance Database InputFile Username Password ConnectionString",
        twins=lambda bound: [["sqlcmd", "-Q", bound["Query"].text]],
    ),
    "Get-ChildItem gci ls dir": Cmdlet(
        f"{_PATH} Filter",
        "Include Exclude Depth Attributes",
        "Recurse|s Force File|af Directory|ad Name",
        piped="Path",
        twins=_on("ls"),
        output=_listing,
    ),
    "Get-Item gi": Cmdlet(_PATH, _FILTERS, "Force", piped="Path", twins=_on("ls"), output=_item),
    "Resolve-Path rvpa": Cmdlet(_PATH, piped="Path", output=lambda bound: bound["Path"]),
    "Convert-Path cvpa": Cmdlet(_PATH, piped="Path", output=lambda bound: bound["Path"]),
    "Join-Path": Cmdlet("Path|PSPath ChildPath", piped="Path", output=_joined_path),
    "Split-Path": Cmdlet(_PATH, "", "Parent Resolve", piped="Path", output=_parent),
    **dict.fromkeys(("Test-Path", "Get-Acl", "Get-ItemProperty gp", "Unblock-File"), _NAMES),
    "Set-Acl": Cmdlet(f"{_PATH} AclObject", twins=_on("chmod", "u+rw")),
    "Set-Location sl cd chdir": _LOCATION,
    "Push-Location pushd": _LOCATION,
    "Pop-Location popd": Cmdlet(twins=lambda bound: [["popd"]]),
    "Get-Location gl pwd": Cmdlet(output=lambda bound: Value(["."])),
    "Write-Output write echo": Cmdlet(
        "InputObject", piped="InputObject", output=lambda bound: gathered([_piped(bound), bound[""]])
    ),
    "Select-Object select": Cmdlet(
        "Property", "ExpandProperty First Last Skip Index", piped="InputObject", output=_selected
    ),
    "Sort-Object sort": _PASSES_ON,
    "Out-String": _PASSES_ON,
    # The evaluator gives these their meaning.
    "ForEach-Object foreach %": Cmdlet("Process|MemberName|Parallel", "Begin End", piped="InputObject"),
    "Invoke-Expression iex": Cmdlet("Command", piped="Command"),
    "Start-Process saps start": Cmdlet(
        "FilePath|Path|PSPath ArgumentList|Args",
        """WorkingDirectory Verb WindowStyle Credential|RunAs Environment RedirectStandardInput|RSI
        RedirectStandardOutput|RSO RedirectStandardError|RSE""",
        "Wait NoNewWindow|nnw PassThru",
    ),
    "New-Object": Cmdlet("TypeName|ComObject ArgumentList|Args", "Property"),
    "Set-Alias sal": Cmdlet("Name Value", "Scope Option Description"),
    "New-Alias nal": Cmdlet("Name Value", "Scope Option Description"),
    "Set-Variable sv set": Cmdlet("Name Value", "Scope Option Description", piped="Value"),
    # These take text or code, and no file.
    **dict.fromkeys(
        """Where-Object where ?, Measure-Object measure, Group-Object group, Compare-Object compare diff,
        Format-Table ft, Format-List fl, Format-Wide fw, Out-Null, Out-Host oh, Write-Host, Write-Error,
        Write-Warning, Write-Verbose, Write-Debug, Write-Information, Write-Progress, Read-Host, Get-Date,
        Get-Command gcm, Get-Help man help, Get-Member gm, Get-Process gps ps, Stop-Process spps kill,
        Get-Service gsv, Start-Service sasv, Stop-Service spsv, Start-Sleep sleep, Clear-Host cls clear,
        ConvertTo-Json, ConvertFrom-Json, Invoke-Command icm, Start-Job sajb, Measure-Command,
        Remove-ItemProperty rp, Set-ItemProperty sp, Get-WmiObject gwmi, Get-CimInstance gcim""".split(","),
        Cmdlet(),
    ),
}
CMDLETS = {
    spelling.lower(): (names.split()[0], cmdlet)
    for names, cmdlet in _CMDLETS.items()
    for spelling in names.split()
}
"""By each spelling in lower case, the cmdlet's full name and the cmdlet."""
