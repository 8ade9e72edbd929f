# mmdebstrap runs this before it fetches anything, with the new root as $1. It puts Debian's signing
# keys into $KEYS_DIR, apt's only keyring. $KEYS has their lines for sha256sum.
set -eu
export APT_CONFIG="$MMDEBSTRAP_APT_CONFIG"
sources="$1/etc/apt/sources.list"
work="$1/tmp/keys"

# mmdebstrap points the sources at the host's Debian keyring, if there is one.
sed -i 's/^deb \[[^]]*\]/deb/' "$sources"

# Nothing can vouch for the keys' package yet. Its index stays apart, and only the keys are read from it.
mkdir -p "$work/lists/partial"
sed -n '1s/^deb/deb [trusted=yes]/p' "$sources" >"$work/sources.list"
unverified() {
    apt-get -qq -o Dir::Etc::SourceList="$work/sources.list" -o Dir::State::Lists="$work/lists" \
        -o Dir::Cache::pkgcache= -o Dir::Cache::srcpkgcache= "$@"
}
cd "$work"
{ unverified update && unverified download debian-archive-keyring; } >log 2>&1 || { cat log >&2; exit 1; }

cd "$KEYS_DIR"
printf %s "$KEYS" | while read -r _ key; do
    dpkg-deb --fsys-tarfile "$work"/*.deb | tar --extract --to-stdout "./usr/share/keyrings/$key" >"$key"
    chmod a+r "$key"
done
printf %s "$KEYS" | sha256sum --check --strict --quiet || {
    echo "The mirror's signing keys are not the ones that graderd knows. Check the proxy, or upgrade graderd." >&2
    exit 1
}
rm -r "$work"
