package contest

import (
	"encoding/binary"
	"math"
)

// An MLP is one network of a dataset, with its baked truth.
type MLP struct {
	Split string
	Index int // within the split
	Name  string
	Seed  int64 // what the estimator sees as mlp.seed

	// The weights are depth x width x width little-endian float32 values in a file of their own.
	WeightsSHA256 string
	WeightsPath   string // empty until the file is on this host

	Truth       []float32 // depth x width
	FinalTruth  []float32 // width
	AvgVariance float64
	Sampling    *Breakdown // what baking the truth cost
}

// Floats reads little-endian float32 values.
func Floats(data []byte) []float32 {
	values := make([]float32, len(data)/4)
	for i := range values {
		values[i] = math.Float32frombits(binary.LittleEndian.Uint32(data[4*i:]))
	}
	return values
}

// FloatBytes is the inverse of Floats.
func FloatBytes(values []float32) []byte {
	data := make([]byte, 4*len(values))
	for i, v := range values {
		binary.LittleEndian.PutUint32(data[4*i:], math.Float32bits(v))
	}
	return data
}
