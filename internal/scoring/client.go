package scoring

import "graderd/internal/contest"

func clientOnly(said, where, wayRound string) hint {
	return newHint(said, where, "That works in-process, but not in flopscope's client, which the grader runs. "+wayRound)
}

// clientHints are for calls that fail in the client alone. A test runs each kind both ways, and docs/client.md lists them.
var clientHints = []hint{
	newHint(`'RemoteArray' object has no attribute '(fill|sort|put|resize|partition)'`, ``, "flopscope's arrays cannot be changed in place; use the function, such as fnp.sort(a)."),
	newHint(`^FlopscopeServerError: internal server error: (IndexError|AttributeError)`, ``, "That is your operation's own error, not a fault of the grader's."),

	clientOnly(`'shape' of 'RemoteArray' object has no setter|can't set attribute 'shape'`, ``, "An array's shape is fixed there; write x = x.reshape(...)."),
	clientOnly(`'dtype' of 'RemoteArray' object has no setter|can't set attribute 'dtype'`, ``, "An array's dtype is fixed there; write x = x.astype(...)."),
	clientOnly(`out= must be an array`, ``, "Pass out the array itself, not a tuple.").given(contest.GivenTuple),
	clientOnly(`'list' object cannot be interpreted as an integer|'axis' must be None`, ``,
		"It sends a tuple as a list, which numpy refuses here. Take one axis at a time, as in a.sum(axis=2).sum(axis=1), or write a.transpose(1, 0).").given(contest.GivenTuple),
	clientOnly(`Path' object has no attribute 'endswith'`, ``, "Give it the path as text: fnp.load(str(path)).").given(contest.InClient),
	clientOnly(`os.PathLike object, not (BufferedReader|BytesIO)`, ``, "Give fnp.load a path as text, not an open file.").given(contest.InClient),
	clientOnly(`'str' object has no attribute '(name|itemsize|kind|type)'`, `dtype`, "There an array's dtype is its name, as text; use fnp.dtype(a.dtype).itemsize, or compare it with \"float32\"."),
	clientOnly(`Remote(Scalar|Array)(\.__format__| doesn't define __round__)`, ``, "Convert the number first, with float(x)."),
	clientOnly(`'RemoteScalar' object has no attribute`, ``, "An element is a plain number there; use float(x), or slice it out as an array with a[i:i+1].").given(contest.InLibrary),
	clientOnly(`^ZeroDivisionError`, ``, "Elements are divided as Python's numbers there; test the divisor, or divide arrays.").given(contest.InClient),
	clientOnly(`can not serialize 'Remote`, `\[.*:`, "Convert a slice's bounds with int(x)."),
	clientOnly(`RemoteArray\.\w+\(\) got an unexpected keyword argument '(order|copy)'`, ``, "Leave that argument out."),
	clientOnly(`required argument is not a`, ``, "Join arrays with fnp.stack([a, b]).").given(contest.InClient),
	clientOnly(`create array from range|argument of type 'range'`, ``, "Use fnp.arange, or list(range(n))."),
	clientOnly(`argument of type 'complex'`, ``, "Keep the real and imaginary parts in two arrays."),
	clientOnly(`^OverflowError: Integer value out of range`, ``, "Keep whole numbers below 2**64; write a larger factor as a float, and take a seed modulo 2**64.").given(contest.InClient),
	clientOnly(`^RemoteCallbackError`, ``, "It cannot call a function of yours; use array operations, or a loop and fnp.stack."),
	clientOnly(`^UnsupportedReturnType`, ``, "It cannot return that kind of result; compute it beforehand."),
	clientOnly(`unknown op: 'random\.(RandomState|SeedSequence)'`, ``, "Use fnp.random.default_rng(seed)."),
	clientOnly(`'RemoteGenerator' object|module 'flopscope.numpy.random'`, ``, "Use fnp.random.default_rng(seed), with methods such as standard_normal, random, integers and permutation.").given(contest.InLibrary),
	clientOnly(`^(ImportError|ModuleNotFoundError|AttributeError)`, ``, "It lacks that name; do without it. `graderd grade --no-sandbox` runs the client at home.").given(contest.InLibrary),
}
