package metering_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"os"
	"testing"

	"graderd/internal/host"
	"graderd/internal/testbed"
	"graderd/metering"
)

var windows = flag.Int("windows", 500, "feed each version's meter `N` windows of seeded frames")

func TestMain(m *testing.M) { testbed.Main(m) }

var sharedHost = testbed.Host(host.Open)

func TestAnyFramesEndInOneSoundReport(t *testing.T) {
	h, _ := sharedHost(t)
	script, err := os.ReadFile("testdata/frames.py")
	testbed.Must(t, err)
	for _, version := range metering.Versions() {
		t.Run(version, func(t *testing.T) {
			var out bytes.Buffer
			spec := h.MeterScript(version, h.Cores[:1], string(script), fmt.Sprint(*windows))
			spec.Memory = 1 << 30
			testbed.Must(t, h.Run(t.Context(), spec, &out))

			endings := map[string]int{}
			for n := range *windows {
				r, err := metering.ReadReport(&out)
				if err != nil {
					t.Fatalf("window %d: %v", n, err)
				}
				endings[check(t, r)]++
			}
			if len(endings) != 5 {
				t.Errorf("the frames did not reach every ending: %v", endings)
			}
		})
	}
}

func FuzzAnEstimatorsFramesEndInOneSoundReport(f *testing.F) {
	const nonce = `{"nonce": "0000000000000000", "residual": 0.1, `
	request := func(op, args string) []byte { // in msgpack
		return fmt.Appendf(nil, "\x83\xa2op%s%s\xa4args%s\xa6kwargs\x80", []byte{0xa0 + byte(len(op))}, op, args)
	}
	const array = "\x81\xaa__handle__\xa2@0"
	f.Add(request("matmul", "\x92"+array+array), []byte{}, []byte(nonce+`"result": "@0"}`))
	f.Add(request("reshape", "\x92"+array+"\x92\x02\x08"), []byte{}, []byte(nonce+`"returned": {"type": "list", "shape": [1]}}`))
	f.Add(request("zeros", "\x91\x03"), []byte{}, []byte(nonce+`"error": {"type": "E", "message": "", "traceback": "", "budget": true, "memory": false, "meter": false}}`))
	f.Add(request("sum", "\x91"+array), []byte("\x01\x01\x00\x00\x00\x00\x00\x00\x00\x80"), []byte(nonce+`"result": "@1"}`))
	f.Add([]byte{}, []byte("\x00\xff\xff"), []byte("["))

	h, _ := sharedHost(f)
	script, err := os.ReadFile("testdata/frames.py")
	testbed.Must(f, err)
	stdin, inputs := io.Pipe()
	reports, stdout := io.Pipe()
	spec := h.MeterScript(testbed.Rules().Flopscope, h.Cores[:1], string(script))
	spec.Memory, spec.Stdin, spec.Stdout, spec.Stderr = 1<<30, stdin, stdout, os.Stderr
	container, err := h.Runtime.Start(f.Context(), spec)
	testbed.Must(f, err)
	go func() { container.Drain(); stdout.Close() }()
	f.Cleanup(func() { inputs.Close(); reports.Close(); container.Kill(); container.Remove() })

	f.Fuzz(func(t *testing.T, request, raw, outcome []byte) {
		const most = 16 << 10 // all three fit in a socket's buffer
		clip := func(data []byte) []byte { return data[:min(len(data), most)] }
		testbed.Must(t, json.NewEncoder(inputs).Encode([][]byte{clip(request), clip(raw), clip(outcome)}))
		r, err := metering.ReadReport(reports)
		testbed.Must(t, err)
		t.Log(check(t, r))
	})
}

// check returns how the window ended.
func check(t *testing.T, r metering.Report) string {
	t.Helper()
	var endings []string
	for name, is := range map[string]bool{
		"prediction": len(r.Prediction) == 4*4*4, "error": r.Error != nil, "returned": r.Returned != nil,
		"violation": r.Violation != "", "disconnected": r.Disconnected,
	} {
		if is {
			endings = append(endings, name)
		}
	}
	var billed int64
	for _, op := range r.Operations {
		billed += max(0, op.FLOPs)
	}
	if len(endings) != 1 || r.Fault != "" || r.FLOPs != billed || r.FLOPs > 100_000 || r.ClientResidual < 0 || r.Values < 0 || r.Waited > r.Wall {
		t.Fatalf("got %+v", r)
	}
	return endings[0]
}
