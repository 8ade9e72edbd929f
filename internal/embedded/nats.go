package embedded

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/google/renameio/v2"

	"github.com/nats-io/nats-server/v2/server"
	"go.uber.org/zap"

	"graderd/configs"
	"graderd/internal/contest"
)

const (
	// natsProbeBytes is what the server gets to start with. It may have to write in order to open a stream.
	natsProbeBytes = 1 << 20
	probePause     = 500 * time.Millisecond
)

// NATS is a private NATS server inside this process.
//
// After one failed write, a stream refuses all others for as long as its server runs. So the server is then
// started again, as soon as the disk takes writes. Until then the old one serves what it has, and remembers
// consumers' acknowledgements, which it saves as it stops.
type NATS struct {
	URL string

	stateDir, host string
	port           int
	passwords      map[string]string
	log            *zap.Logger

	server  *server.Server
	failed  chan error // the server's first failure
	cancel  context.CancelFunc
	stopped chan struct{}
}

// NATSURLFile holds the private NATS's address for a user, graderd or pipeline, with the password.
func NATSURLFile(stateDir, user string) string { return filepath.Join(stateDir, "nats-"+user+".url") }

// StartNATS starts the server once the disk has room, and writes its users' URL files. Their passwords last across restarts.
func StartNATS(ctx context.Context, stateDir, listen string, log *zap.Logger) (_ *NATS, err error) {
	defer contest.Doing(&err, "start the private NATS")
	host, portText, _ := net.SplitHostPort(listen)
	port, err := strconv.Atoi(portText)
	if err != nil {
		return nil, contest.Refuse("nats.listen is %q; it must be an address and a port, such as 127.0.0.1:4280", listen)
	}
	n := &NATS{
		stateDir: stateDir, host: host, port: cmp.Or(port, server.RANDOM_PORT), log: log, stopped: make(chan struct{}),
		passwords: map[string]string{"graderd": password(stateDir, "graderd"), "pipeline": password(stateDir, "pipeline")},
	}
	if err := n.awaitWritable(ctx); err != nil {
		return nil, err
	}
	if err := n.start(); err != nil {
		return nil, fmt.Errorf("the private NATS did not start at nats.listen: %w", err)
	}
	address := n.server.Addr().(*net.TCPAddr)
	n.port = address.Port
	ctx, n.cancel = context.WithCancel(context.WithoutCancel(ctx))
	go n.supervise(ctx)

	urlOf := func(user string) string {
		return (&url.URL{Scheme: "nats", User: url.UserPassword(user, n.passwords[user]), Host: address.String()}).String()
	}
	n.URL = urlOf("graderd")
	for user := range n.passwords {
		err := renameio.WriteFile(NATSURLFile(stateDir, user), []byte(urlOf(user)), 0o600,
			renameio.WithTempDir(stateDir), renameio.WithStaticPermissions(0o600))
		if err != nil {
			n.Stop()
			return nil, fmt.Errorf("save the private NATS's address: %w", err)
		}
	}
	return n, nil
}

// Stop ends the server and waits for it.
func (n *NATS) Stop() {
	n.cancel()
	<-n.stopped
}

// start leaves no server running if it fails.
func (n *NATS) start() error {
	options := &server.Options{}
	err := options.ProcessConfigString(fmt.Sprintf("GRADERD_NATS_PASSWORD: %q\nGRADERD_PIPELINE_PASSWORD: %q\n%s",
		n.passwords["graderd"], n.passwords["pipeline"], configs.NATSUsers))
	if err != nil {
		return err
	}
	options.Host, options.Port, options.NoSigs = n.host, n.port, true
	options.JetStream, options.StoreDir, options.SyncAlways = true, n.storeDir(), true
	// The default is a share of what is free at the start, and would stay that small when room is made.
	options.JetStreamMaxStore = math.MaxInt64
	s, err := server.NewServer(options)
	if err != nil {
		return err
	}
	n.server, n.failed = s, make(chan error, 1)
	s.SetLogger(natsLog{n.log.Named("nats").Sugar(), n.failed}, false, false)
	s.Start()
	select {
	case err = <-n.failed:
	default:
		if !s.ReadyForConnections(time.Minute) {
			err = errors.New("it does not listen")
		}
	}
	if err != nil {
		n.shutDown()
	}
	return err
}

func (n *NATS) storeDir() string { return filepath.Join(n.stateDir, "nats") }

func (n *NATS) shutDown() {
	n.server.Shutdown()
	n.server.WaitForShutdown()
}

func (n *NATS) supervise(ctx context.Context) {
	defer close(n.stopped)
	defer n.shutDown()
	for {
		var err error
		select {
		case <-ctx.Done():
			return
		case err = <-n.failed:
		}
		for pauses := restartPauses(); err != nil; err = n.start() {
			if !pause(ctx, pauses.NextBackOff()) || n.awaitWritable(ctx) != nil {
				return
			}
			n.log.Warn("restarting a private server", zap.String("server", "nats"), zap.Error(err))
			n.shutDown()
		}
	}
}

// awaitWritable returns when the server's folder takes writes, or ctx ends.
func (n *NATS) awaitWritable(ctx context.Context) error {
	for logged := false; ; logged = true {
		err := cmp.Or(os.MkdirAll(n.storeDir(), 0o700), ProbeWrite(n.storeDir(), natsProbeBytes))
		if err == nil {
			return nil
		}
		if !logged {
			n.log.Error("the private NATS waits until its disk takes writes", zap.Error(err))
		}
		if !pause(ctx, probePause) {
			return ctx.Err()
		}
	}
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
