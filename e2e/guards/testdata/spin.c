// Keeps its thread busy for so many milliseconds of CPU time, nearly all of them in its own instructions.
#include <pthread.h>
#include <time.h>

static long used(void) {
	struct timespec now;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

void *spin(void *milliseconds) {
	for (long until = used() + (long)milliseconds; used() < until;)
		for (volatile int n = 0; n < 100000; n++) {}
	return 0;
}

void spin_on_a_thread(void *milliseconds) {
	pthread_t thread;
	pthread_create(&thread, 0, spin, milliseconds);
	pthread_join(thread, 0);
}
