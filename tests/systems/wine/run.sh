#!/usr/bin/env bash
# Runs ../smoke.py under Windows Python on Wine: run.sh FOLDER [STEP...]. The first run fills FOLDER.
# It needs micromamba and uv, root for a network namespace, and Debian's wine, wine64 and gcc-mingw-w64-x86-64-win32.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
project=$here/../../..
mkdir -p "$1"/{bin,home}
work=$(cd "$1" && pwd)
shift

# Wine gets an empty environment, and no network but loopback.
isolated() {
    env -i HOME="$work/home" LANG=C.UTF-8 PATH=/usr/sbin:/usr/bin:/sbin:/bin WINEPREFIX="$work/prefix" WINEDEBUG=-all \
        WINEPATH="Z:$work/bin;Z:$work/python/Library/bin" WINEDLLOVERRIDES="ucrtbase=n,b;winedbg.exe=d;mscoree,mshtml=" \
        unshare -n bash -o pipefail -c "ip link set lo up; $1" bash "${@:2}"
}

if [ ! -f "$work/bin/git.exe" ]; then
    micromamba create -q -y -p "$work/python" --platform win-64 -c conda-forge python=3.12
    sed -i 's/hasattr(_winapi, "CopyFile2")/False/' "$work/python/Lib/shutil.py"  # Wine 8 lacks it.
    mv "$work/python/DLLs/_wmi.pyd"{,.off}  # It crashes Wine 8.
    isolated 'wineboot -i; wine winecfg -v win10; wineserver -k'
    x86_64-w64-mingw32-gcc -shared "$here/prng.c" -o "$work/prefix/drive_c/windows/system32/bcryptprimitives.dll" -ladvapi32
    x86_64-w64-mingw32-gcc -municode "$here/git.c" -o "$work/bin/git.exe" -lws2_32
fi

uv build -q --wheel --out-dir "$work/wheel" "$project"
uv pip install -q --target "$work/python/Lib/site-packages" --python-platform x86_64-pc-windows-msvc \
    --python-version 3.12 --only-binary :all: --reinstall-package dotmem "$work"/wheel/dotmem-*.whl

# The lines that begin with 0x are Wine's own list of objects, which it prints as it stops.
isolated '
    python3 "$1/relay.py" &
    trap "wineserver -k; kill $!" EXIT
    wine "$2/python/python.exe" "Z:$1/../smoke.py" "${@:3}" </dev/null 2>&1 | sed -u /^0x/d' "$here" "$work" "$@"
