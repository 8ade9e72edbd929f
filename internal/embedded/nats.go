package embedded

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"go.uber.org/zap"

	"graderd/configs"
	"graderd/internal/contest"
)

// NATS is a private NATS server inside this process.
type NATS struct {
	URL    string
	server *server.Server
}

// NATSURLFile holds the private NATS's address for a user, graderd or pipeline, with the password.
func NATSURLFile(stateDir, user string) string { return filepath.Join(stateDir, "nats-"+user+".url") }

// StartNATS starts the server, and writes its users' URL files. Their passwords last across restarts.
func StartNATS(stateDir, listen string, log *zap.Logger) (*NATS, error) {
	passwords := map[string]string{"graderd": password(stateDir, "graderd"), "pipeline": password(stateDir, "pipeline")}
	options := &server.Options{}
	err := options.ProcessConfigString(fmt.Sprintf("GRADERD_NATS_PASSWORD: %q\nGRADERD_PIPELINE_PASSWORD: %q\n%s",
		passwords["graderd"], passwords["pipeline"], configs.NATSUsers))
	if err != nil {
		return nil, err
	}
	host, port, _ := net.SplitHostPort(listen)
	if options.Port, err = strconv.Atoi(port); err != nil {
		return nil, contest.Refuse("nats.listen is %q; it must be an address and a port, such as 127.0.0.1:4280", listen)
	}
	options.Host, options.Port = host, cmp.Or(options.Port, server.RANDOM_PORT)
	options.JetStream, options.StoreDir, options.SyncAlways, options.NoSigs = true, filepath.Join(stateDir, "nats"), true, true

	s, err := server.NewServer(options)
	if err != nil {
		return nil, err
	}
	fatal := make(chan error, 1)
	s.SetLogger(natsLog{log.Named("nats").Sugar(), fatal}, false, false)
	n := &NATS{server: s}
	s.Start()
	select {
	case err = <-fatal:
	default:
		if !s.ReadyForConnections(time.Minute) {
			err = errors.New("it does not listen")
		}
	}
	if err != nil {
		n.Stop()
		return nil, fmt.Errorf("the private NATS did not start at nats.listen: %w", err)
	}
	address := func(user string) string {
		return (&url.URL{Scheme: "nats", User: url.UserPassword(user, passwords[user]), Host: s.Addr().String()}).String()
	}
	n.URL = address("graderd")
	for user := range passwords {
		path := NATSURLFile(stateDir, user)
		if err := errors.Join(os.WriteFile(path+".new", []byte(address(user)), 0o600), os.Rename(path+".new", path)); err != nil {
			n.Stop()
			return nil, err
		}
	}
	return n, nil
}

// Stop ends the server and waits for it.
func (n *NATS) Stop() {
	n.server.Shutdown()
	n.server.WaitForShutdown()
}

func password(stateDir, user string) string {
	saved, _ := os.ReadFile(NATSURLFile(stateDir, user))
	if u, err := url.Parse(string(saved)); err == nil {
		if password, set := u.User.Password(); set {
			return password
		}
	}
	return rand.Text()
}

// natsLog passes the server's warnings on, and keeps its fatal error from ending the process.
type natsLog struct {
	*zap.SugaredLogger
	fatal chan error
}

func (l natsLog) Noticef(format string, args ...any) { l.Debugf(format, args...) }
func (l natsLog) Tracef(string, ...any)              {}

// Warnf drops the advice to hash the passwords, which are random and never leave the state folder.
func (l natsLog) Warnf(format string, args ...any) {
	if !strings.HasPrefix(format, "Plaintext passwords") {
		l.SugaredLogger.Warnf(format, args...)
	}
}

func (l natsLog) Fatalf(format string, args ...any) {
	select {
	case l.fatal <- fmt.Errorf(format, args...):
	default:
	}
}
