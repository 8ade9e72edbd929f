package metering

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"
)

func frame(payload string) []byte {
	return append(binary.LittleEndian.AppendUint32(nil, uint32(len(payload))), payload...)
}

func FuzzAReportIsRefusedOrFitToStore(f *testing.F) {
	const limit = 1000
	for _, payload := range []string{
		`{}`, `null`, `[`, `{"wall": NaN}`, `{"wall": 1e999}`, `{"flops": 1e30}`, `{"prediction": "AACAPw=="}`,
		`{"operations": {"matmul": {"flop_cost": 12, "calls": 1}}, "requests": 3, "values": 4, "stalled": 5.5}`,
		`{"error": {"type": "a\u0000", "message": "\udc80", "traceback": "` + "\xff" + `"}}`,
		`{"returned": {"type": "\u0000", "shape": [1, 2]}}`, `{"violation": "\u0000"}`, `{"operations": {"\u0000": {}}}`,
		`"` + strings.Repeat("x", limit) + `"`,
	} {
		f.Add(frame(payload))
	}
	f.Add([]byte{0xff, 0xff, 0xff, 0xff})
	f.Fuzz(func(t *testing.T, data []byte) {
		reader := bytes.NewReader(data)
		r, err := readReport(reader, limit)
		if read := len(data) - reader.Len(); read > 4+limit || err == nil && read != 4+int(binary.LittleEndian.Uint32(data)) {
			t.Fatalf("read %d bytes", read)
		}
		if _, err := json.Marshal(r); err != nil {
			t.Fatal(err)
		}
		texts := []string{r.Fault, r.Violation}
		if r.Error != nil {
			texts = append(texts, r.Error.Type, r.Error.Message, r.Error.Traceback)
		}
		if r.Returned != nil {
			texts = append(texts, r.Returned.Type)
		}
		for name := range r.Operations {
			texts = append(texts, name)
		}
		if text := strings.Join(texts, " "); !utf8.ValidString(text) || strings.Contains(text, "\x00") {
			t.Fatalf("PostgreSQL would refuse %q", text)
		}
	})
}
