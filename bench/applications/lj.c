// Lennard-Jones forces over full neighbour lists (miniMD style), with the energy as a reduction.
#include "timing.h"

typedef struct {
    double x, y, z;
} Vec3;
typedef struct {
    double cutsq, sigma6, epsilon;
    int maxneigh;
} Params;

static double forces(int n, Params p, const Vec3 *pos, const int *numneigh, const int *neigh, Vec3 *f)
{
    double energy = 0;
#pragma omp target teams distribute parallel for reduction(+ : energy)
    for (int i = 0; i < n; i++) {
        const int *list = &neigh[i * p.maxneigh];
        Vec3 me = pos[i];
        double fx = 0, fy = 0, fz = 0;
        for (int k = 0; k < numneigh[i]; k++) {
            int j = list[k];
            double dx = me.x - pos[j].x, dy = me.y - pos[j].y, dz = me.z - pos[j].z;
            double rsq = dx * dx + dy * dy + dz * dz;
            if (rsq < p.cutsq) {
                double sr2 = 1.0 / rsq;
                double sr6 = sr2 * sr2 * sr2 * p.sigma6;
                double force = 48.0 * sr6 * (sr6 - 0.5) * sr2 * p.epsilon;
                fx += dx * force;
                fy += dy * force;
                fz += dz * force;
                energy += 2.0 * sr6 * (sr6 - 1.0) * p.epsilon;
            }
        }
        f[i].x = fx;
        f[i].y = fy;
        f[i].z = fz;
    }
    return energy;
}

int main(void)
{
    int side = opaque(30), n = side * side * side;
    Params p = {2.5 * 2.5, 1.0, 1.0, opaque(112)};
    Vec3 *pos = allocate(n, sizeof *pos), *f = allocate(n, sizeof *f);
    int *numneigh = allocate(n, sizeof *numneigh), *neigh = allocate((size_t)n * p.maxneigh, sizeof *neigh);
    for (int i = 0; i < n; i++) {
        int x = i % side, y = i / side % side, z = i / side / side;
        pos[i].x = 1.06 * x + 0.25 * random_fraction();
        pos[i].y = 1.06 * y + 0.25 * random_fraction();
        pos[i].z = 1.06 * z + 0.25 * random_fraction();
    }
    for (int i = 0; i < n; i++)
        for (int c = -3; c <= 3; c++)
            for (int b = -3; b <= 3; b++)
                for (int a = -3; a <= 3; a++) {
                    int x = i % side + a, y = i / side % side + b, z = i / side / side + c,
                        j = (z * side + y) * side + x;
                    if (x < 0 || y < 0 || z < 0 || x >= side || y >= side || z >= side || j == i)
                        continue;
                    double dx = pos[i].x - pos[j].x, dy = pos[i].y - pos[j].y, dz = pos[i].z - pos[j].z;
                    if (dx * dx + dy * dy + dz * dz < 2.8 * 2.8 && numneigh[i] < p.maxneigh)
                        neigh[i * p.maxneigh + numneigh[i]++] = j;
                }
    double best = 0, energy = 0;
#pragma omp target data map(to : pos[:n], numneigh[:n], neigh[:n * p.maxneigh]) map(from : f[:n])
    BEST_OF(10, best, energy = forces(n, p, pos, numneigh, neigh, f));
    f[0].x += energy;
    RESULT(best, (double *)f, 3 * n);
    free(pos), free(f), free(numneigh), free(neigh);
}
