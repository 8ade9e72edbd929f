package store_test

import (
	"context"
	"reflect"
	"strings"
	"testing"

	"graderd/internal/contest"
)

func TestEveryFaultSaysWhatWasBeingDone(t *testing.T) {
	s := open(t, "host=/nonexistent")
	s.Close()
	bare, tried := s.Pool().Ping(t.Context()).Error(), 0
	for method, call := range reflect.ValueOf(s).Methods() {
		signature := call.Type()
		if method.Name == "Watch" || signature.NumOut() == 0 || signature.Out(signature.NumOut()-1) != reflect.TypeFor[error]() {
			continue
		}
		var args []reflect.Value
		for argument := range signature.Ins() {
			if args = append(args, reflect.Zero(argument)); argument == reflect.TypeFor[context.Context]() {
				args[len(args)-1] = reflect.ValueOf(t.Context())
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
