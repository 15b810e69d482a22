// Packed and over-aligned structs have the host's layout on every device.

struct packed {
    char tag;
    double value;
    short count;
} __attribute__((packed));

struct wide {
    char tag;
} __attribute__((aligned(16)));

enum { N = 100 };

int main(void)
{
    static struct packed records[N];
    int misplaced = 0;
    for (int i = 0; i < N; i++)
        records[i] = (struct packed){(char)i, i / 2.0, (short)(3 * i)};

#pragma acc parallel loop copy(records) reduction(+ : misplaced)
    for (int i = 0; i < N; i++) {
        struct wide own[2] = {{records[i].tag}, {1}};
        records[i].value += records[i].count + own[i % 2].tag;
        misplaced += (unsigned long)&own[i % 2] % 16 != 0;
    }

    for (int i = 0; i < N; i++)
        if (records[i].tag != i || records[i].value != 3.5 * i + (i % 2 ? 1 : i))
            return 1;
    return misplaced ? 2 : 0;
}
