package store_test

import (
	"context"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"

	"graderd/internal/contest"
	"graderd/internal/testbed"
)

func TestEveryFaultSaysWhatWasBeingDone(t *testing.T) {
	s := open(t, "host=/nonexistent")
	s.Close()
	bare, tried := s.Pool().Ping(t.Context()).Error(), 0
	withoutDatabase := []string{"Watch", "PrepareResults", "Collect", "ListShared", "ReadObject"} // unless there is a bucket
	for method, call := range reflect.ValueOf(s).Methods() {
		signature := call.Type()
		if slices.Contains(withoutDatabase, method.Name) || signature.NumOut() == 0 || signature.Out(signature.NumOut()-1) != reflect.TypeFor[error]() {
			continue
		}
		var args []reflect.Value
		for argument := range signature.Ins() {
			switch argument {
			case reflect.TypeFor[context.Context]():
				args = append(args, reflect.ValueOf(t.Context()))
			case reflect.TypeFor[*io.SectionReader]():
				args = append(args, reflect.ValueOf(testbed.Archive("")))
			default:
				args = append(args, reflect.Zero(argument))
			}
		}
		if signature.IsVariadic() {
			args = args[:len(args)-1]
		}
		err, _ := call.Call(args)[signature.NumOut()-1].Interface().(error)
		if contest.IsRefusal(err) {
			continue // of the empty arguments
		}
		if tried++; err == nil || !strings.HasSuffix(err.Error(), ": "+bare) {
			t.Errorf("%s: %v", method.Name, err)
		}
	}
	if tried < 50 {
		t.Errorf("only %d methods were tried", tried)
	}
}
