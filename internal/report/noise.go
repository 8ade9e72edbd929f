package report

import (
	"fmt"

	"github.com/dustin/go-humanize"

	"graderd/internal/contest"
)

const (
	// Truth's noise is added to every MSE, and then weighed by each entry's own multiplier. Entries beat
	// Monte Carlo, so the noise must be well below its error.
	leastAdvantage = 10
	// leastSamples stands in where no rulebook says what Monte Carlo can afford.
	leastSamples = 10_000
)

// Noise says how good truth is.
func Noise(n contest.Noise) string {
	if n.Samples == 0 {
		return samples(n)
	}
	return fmt.Sprintf("%s, whose noise alone causes an MSE of %s", samples(n), Figure(&n.MSE))
}

func samples(n contest.Noise) string {
	if n.Samples == 0 {
		return "an unknown number of samples"
	}
	return humanize.Comma(n.Samples) + " samples"
}

// NoiseWarning is empty unless truth's noise could decide a ranking. The rules may be nil.
func NoiseWarning(n contest.Noise, rules *contest.Rulebook) string {
	least, basis := int64(leastSamples), ""
	if rules != nil {
		least = int64(leastAdvantage * budgetSamples(*rules))
		basis = fmt.Sprintf(", which is %d times what an entry can draw under %s", leastAdvantage, rules.Name)
	}
	if n.Samples == 0 || n.Samples >= least {
		return ""
	}
	return fmt.Sprintf("truth of only %s samples is so noisy that it could decide the ranking. Bake at least %s%s.", humanize.Comma(n.Samples), humanize.Comma(least), basis)
}

// truthNoise takes the variances of a round's first MLPs. It is nil unless the truth of each has a known number of samples.
func truthNoise(round contest.Round, variances []float64) *float64 {
	var sum float64
	for i, variance := range variances {
		samples := round.Part(i >= round.Public.Count).Noise.Samples
		if samples == 0 {
			return nil
		}
		sum += variance / float64(samples)
	}
	return new(sum / float64(len(variances)))
}
