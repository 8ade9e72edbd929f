#cloud-config
# Makes a new Debian 12 machine a host that grades. Replace what is in capitals, and give this file as the machine's user data.
# Whoever can read that can read the passwords, so fetch them from your cloud's secret store instead if you have one.
write_files:
  - path: /etc/graderd/graderd.toml
    content: |
      [postgres]
      url_file = "/etc/graderd/postgres.url"
      [nats]
      url_file = "/etc/graderd/nats.url"
      replicas = 3
      [storage]
      url = "s3://BUCKET/PREFIX"
      [serving]
      enabled = false
      [http]
      # Let only Prometheus reach this port.
      monitor_listen = "0.0.0.0:8481"
  # If the system does not know the database's authority, write its certificate too, and add &sslrootcert=FILE.
  - path: /etc/graderd/postgres.url
    permissions: "0600"
    content: postgres://graderd:PASSWORD@DATABASE_HOST/graderd?sslmode=verify-full
  - path: /etc/graderd/nats.url
    permissions: "0600"
    content: tls://graderd:PASSWORD@NATS_HOST:4222
package_update: true
packages: [curl]
runcmd:
  - set -e
  - curl --fail --silent --show-error --location --retry 5 --output /var/tmp/graderd.deb PACKAGE_URL
  - echo 'PACKAGE_SHA256  /var/tmp/graderd.deb' | sha256sum --check
  # The recommended packages are only for a private database, and for building the runtime image.
  - DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends --option Dpkg::Options::=--force-confold /var/tmp/graderd.deb
  # A host name may come again, with the drain of the machine that had it before.
  - sed -i "1i name = \"$(cloud-init query instance_id)\"" /etc/graderd/graderd.toml
  - systemctl enable --now graderd
