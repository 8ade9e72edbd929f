package metering

import "syscall"

// doubt names an ending that may be the host's doing, but that an estimator could also bring about or feign.
func (w *Worker) doubt(end ending, now reading, estimatorKilled, meterKilled bool) string {
	if w.env.atHome() {
		return ""
	}
	r, hostMB := end.report, w.env.runtime.Memory()>>20
	switch {
	case estimatorKilled || meterKilled || end.flooded:
		return ""
	case r != nil && (r.EstimatorOutOfMemory && hostMB < w.Rules.MemoryLimitMB || r.MeterOutOfMemory && hostMB < w.Rules.ArrayMemoryLimitMB):
		return "an allocation was refused on a host with less memory than the rulebook allows; a larger host may grant it"
	case end.suspended:
		return "something on the host suspended its worker"
	case end.stopped != nil:
		return ""
	case r == nil:
		return "the meter ended; unless an operation does that, something else on the host ended it"
	case r.Error != nil && r.Error.Type == "KeyboardInterrupt":
		return "it was interrupted; unless its code does that, something else on the host sent it SIGINT"
	case len(r.Prediction) > 0 && now.estimator.MainCPU == 0:
		return "it ended just after its result; unless its code does that, something else on the host ended it"
	case !r.Disconnected:
		return ""
	}
	select {
	case <-w.estimator.Exited():
	default:
		return "its connection closed, and containerd reported no end of its process"
	}
	// The first process of a PID namespace gets only these from outside, unless it asks for others.
	switch code, _ := w.estimator.Wait(); syscall.Signal(code - 128) {
	case syscall.SIGKILL, syscall.SIGINT, syscall.SIGBUS:
		return "it ended as if killed; unless its code does that, something else on the host did"
	default:
		return ""
	}
}
