package configs

import (
	"os"
	"regexp"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
)

func TestTheExampleURLChecksPostgreSQLsCertificate(t *testing.T) {
	settings, err := os.ReadFile("graderd.toml")
	if err != nil {
		t.Fatal(err)
	}
	url := regexp.MustCompile(`postgres://\S+`).Find(settings)
	config, err := pgconn.ParseConfig(string(url))
	if err != nil {
		t.Fatal(err)
	}
	if config.TLSConfig == nil || config.TLSConfig.InsecureSkipVerify || len(config.Fallbacks) > 0 {
		t.Errorf("%s lets a server in without checking its certificate", url)
	}
}
