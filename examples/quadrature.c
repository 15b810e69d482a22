// Integrates the electron density of a small molecule over a 3-D grid, as a density-functional code does.
// Each batch is a box of grid points. The host picks the atoms near it, a device sums their density over it, and the
// boxes are added up in order. Usage: quadrature [POINTS], for that many along each axis of a box.
#include <ferry.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { BOXES_ALONG = 8, BOXES = BOXES_ALONG * BOXES_ALONG * BOXES_ALONG, ATOMS = 12, MOST_DEVICES = 64 };
static const double box_edge = 2.5, pi = 3.14159265358979323846;

// A Gaussian cloud that holds `electrons`.
struct atom {
    double x, y, z, exponent, electrons;
};

struct molecule {
    struct atom atoms[ATOMS];
    long points;
    double electrons;
    int boxes_on[MOST_DEVICES + 1]; // the host's come first
};

struct box_result {
    double electrons;
    int device;
};

static void make_benzene(struct atom *atoms)
{
    for (int i = 0; i < ATOMS; i++) {
        double radius = i < 6 ? 2.63 : 4.68, angle = pi / 3 * i;
        atoms[i] = (struct atom){radius * cos(angle), radius * sin(angle), 0, i < 6 ? 1.6 : 0.9, i < 6 ? 6 : 1};
    }
}

static double gap(double position, double corner)
{
    return fmax(0, fmax(corner - position, position - corner - box_edge));
}

// Boxes far from the molecule keep few atoms, so the batches are uneven.
static int pick_near_atoms(const struct atom *atoms, double x, double y, double z, struct atom *near)
{
    int count = 0;
    for (const struct atom *atom = atoms; atom < atoms + ATOMS; atom++) {
        double dx = gap(atom->x, x), dy = gap(atom->y, y), dz = gap(atom->z, z);
        if (atom->exponent * (dx * dx + dy * dy + dz * dz) > 30)
            continue;
        near[count] = *atom;
        near[count++].electrons *= pow(atom->exponent / pi, 1.5);
    }
    return count;
}

static double corner(size_t position)
{
    return ((double)(position % BOXES_ALONG) - BOXES_ALONG / 2.0) * box_edge;
}

static void *integrate_box(size_t box, void *context)
{
    const struct molecule *molecule = context;
    double x = corner(box), y = corner(box / BOXES_ALONG), z = corner(box / BOXES_ALONG / BOXES_ALONG);
    struct atom near[ATOMS];
    int count = pick_near_atoms(molecule->atoms, x, y, z, near), n = (int)molecule->points;
    double step = box_edge / n, sum = 0;

    // This runs on the calling thread's device, or on the thread itself if it is a host worker.
#pragma acc parallel loop collapse(3) copyin(near [0:count]) reduction(+ : sum)
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
            for (int k = 0; k < n; k++)
                for (int a = 0; a < count; a++) {
                    double dx = x + i * step - near[a].x, dy = y + j * step - near[a].y, dz = z + k * step - near[a].z;
                    sum += near[a].electrons * exp(-near[a].exponent * (dx * dx + dy * dy + dz * dz));
                }

    struct box_result *result = malloc(sizeof *result);
    if (!result)
        abort();
    *result = (struct box_result){sum * step * step * step, ferry_farm_device()};
    return result;
}

static void add_box(size_t box, void *result, void *context)
{
    (void)box;
    struct molecule *molecule = context;
    const struct box_result *part = result;
    molecule->electrons += part->electrons;
    if (part->device < MOST_DEVICES)
        molecule->boxes_on[part->device + 1]++;
    free(result);
}

int main(int argc, char **argv)
{
    struct molecule molecule = {.points = argc > 1 ? strtol(argv[1], NULL, 10) : 16};
    if (molecule.points < 8 || molecule.points > 1000) {
        fprintf(stderr, "usage: quadrature [POINTS], from 8 to 1000\n");
        return 2;
    }
    make_benzene(molecule.atoms);
    if (ferry_farm(BOXES, integrate_box, add_box, &molecule) != 0)
        return 1;
    printf("electrons: %.9f\nboxes on the host: %d\n", molecule.electrons, molecule.boxes_on[0]);
    for (int device = 0; device < MOST_DEVICES; device++)
        if (molecule.boxes_on[device + 1])
            printf("boxes on device %d: %d\n", device, molecule.boxes_on[device + 1]);
    return fabs(molecule.electrons - 42) > 1e-8;
}
