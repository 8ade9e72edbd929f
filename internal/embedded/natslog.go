package embedded

import (
	"fmt"
	"regexp"
	"strings"
	"syscall"

	"go.uber.org/zap"
)

// The server's log is the only place where it tells of every failed write: its health check misses those that
// no publisher waited for. These match formats, from their start, since a client chooses some of a line's text.
var (
	streamGaveUp = regexp.MustCompile(`^(Filestore \[[\w-]+\] Critical write error|JetStream stream '%s > %s' critical write error|` +
		`Filesystem permission denied while )`)
	streamLeftOut = regexp.MustCompile(`^ +Error (recreating stream|adding consumer)`)
)

// natsLog passes the server's warnings on. It sends to failed whatever the server does not get over by itself,
// and keeps a fatal error from ending the process.
type natsLog struct {
	*zap.SugaredLogger
	failed chan<- error
}

func (l natsLog) Noticef(format string, args ...any) { l.Debugf(format, args...) }
func (l natsLog) Tracef(string, ...any)              {}

// Warnf drops the advice to hash the passwords, which are random and never leave the state folder.
func (l natsLog) Warnf(format string, args ...any) {
	if !strings.HasPrefix(format, "Plaintext passwords") {
		l.SugaredLogger.Warnf(format, args...)
		l.notice(format, args)
	}
}

func (l natsLog) Errorf(format string, args ...any) {
	l.SugaredLogger.Errorf(format, args...)
	l.notice(format, args)
}

func (l natsLog) Fatalf(format string, args ...any) {
	select {
	case l.failed <- fmt.Errorf(format, args...):
	default:
	}
}

func (l natsLog) notice(format string, args []any) {
	// A stream that is left out for another reason than room would be left out of every start. It is made anew.
	if streamGaveUp.MatchString(format) ||
		streamLeftOut.MatchString(format) && strings.Contains(fmt.Sprint(args...), syscall.ENOSPC.Error()) {
		l.Fatalf(format, args...)
	}
}
