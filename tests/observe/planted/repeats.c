// Each bug comes only after many launches that were right, and that the checker may have skipped.
enum { N = 4000, ROUNDS = 20 };
static float a[N], b[N];
static int where[N];
volatile float sink;

int main(void)
{
#pragma acc data copy(a)
#pragma acc data copy(b)
#pragma acc data copy(where)
    for (int round = 0; round <= ROUNDS; round++) {
        if (round == ROUNDS) {
            a[70] = 1; // note: the host wrote it here
#pragma acc serial
            where[9] = N;
#pragma acc update self(b)
        }
#pragma acc parallel loop
        for (int i = 0; i < N; i++)
            b[i] = a[i]; // error: the device reads a[70], which is stale
#pragma acc parallel loop
        for (int i = 0; i < N; i++)
            b[i] = a[where[i]]; // error: the device reads a[4000], outside the mapped section
#pragma acc parallel loop
        for (int i = 0; i < N - 1 + round / ROUNDS; i++)
            b[i + 1] = round; // error: the device writes b[4000], outside the mapped section
        if (round == ROUNDS)
            sink = b[1]; // error: the host reads b[1], which is stale
    }
}
