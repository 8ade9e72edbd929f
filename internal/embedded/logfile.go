package embedded

import (
	"bytes"
	"cmp"
	"os"
)

// A logFile is where a server appends its output. The server holds it open, so it is cut in place and never renamed.
type logFile struct {
	path  string
	limit int64
}

func (l logFile) earlier() logFile { return logFile{l.path + ".1", l.limit} }

// trim empties a log that is over its limit, and keeps its last lines in the earlier file.
func (l logFile) trim() {
	if info, err := os.Stat(l.path); err != nil || info.Size() <= l.limit {
		return
	}
	kept := l.tail()
	kept = kept[bytes.IndexByte(kept, '\n')+1:]
	// In this order, so that a full disk has room for the copy. A failure is tried again, or costs only old lines.
	if os.Truncate(l.path, 0) == nil {
		_ = os.WriteFile(l.earlier().path, kept, 0o600)
	}
}

// tail reads no more than the limit, however large the file is. It is empty if there is none.
func (l logFile) tail() []byte {
	file, err := os.Open(l.path)
	if err != nil {
		return nil
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil
	}
	data := make([]byte, min(info.Size(), l.limit))
	n, _ := file.ReadAt(data, info.Size()-int64(len(data)))
	return data[:n]
}

func (l logFile) lastLine() string {
	last := func(l logFile) string {
		text := bytes.TrimSpace(l.tail())
		return string(text[bytes.LastIndexByte(text, '\n')+1:])
	}
	return cmp.Or(last(l), last(l.earlier()))
}
