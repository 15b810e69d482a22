// Euler fluxes in one direction: minmod reconstruction and an HLLC Riemann solver, with helpers that pass structs.
#include "timing.h"

typedef struct {
    double rho, u, v, p;
} Prim;
typedef struct {
    double mass, momx, momy, energy;
} Cons;
typedef struct {
    double gamma, smallp;
    int nx, ny;
} Hydro;

#pragma omp declare target
static double minmod(double a, double b)
{
    if (a * b <= 0)
        return 0;
    return fabs(a) < fabs(b) ? a : b;
}

static double face(const double *q, int c, double side)
{
    return q[c] + 0.5 * side * minmod(q[c] - q[c - 1], q[c + 1] - q[c]);
}

static Cons euler_flux(Prim w, double e)
{
    Cons f = {w.rho * w.u, w.rho * w.u * w.u + w.p, w.rho * w.u * w.v, (e + w.p) * w.u};
    return f;
}

static Cons star_flux(Prim w, double e, double s, double sm)
{
    Cons f = euler_flux(w, e);
    double k = w.rho * (s - w.u) / (s - sm);
    f.mass += s * (k - w.rho);
    f.momx += s * (k * sm - w.rho * w.u);
    f.momy += s * (k - w.rho) * w.v;
    f.energy += s * (k * (e / w.rho + (sm - w.u) * (sm + w.p / (w.rho * (s - w.u)))) - e);
    return f;
}

static void hllc(const Hydro *h, Prim l, Prim r, Cons *f)
{
    l.p = fmax(l.p, h->smallp);
    r.p = fmax(r.p, h->smallp);
    double cl = sqrt(h->gamma * l.p / l.rho), cr = sqrt(h->gamma * r.p / r.rho);
    double el = l.p / (h->gamma - 1) + 0.5 * l.rho * (l.u * l.u + l.v * l.v);
    double er = r.p / (h->gamma - 1) + 0.5 * r.rho * (r.u * r.u + r.v * r.v);
    double sl = fmin(l.u - cl, r.u - cr), sr = fmax(l.u + cl, r.u + cr);
    double sm =
        (r.p - l.p + l.rho * l.u * (sl - l.u) - r.rho * r.u * (sr - r.u)) / (l.rho * (sl - l.u) - r.rho * (sr - r.u));
    if (sl >= 0)
        *f = euler_flux(l, el);
    else if (sr <= 0)
        *f = euler_flux(r, er);
    else if (sm >= 0)
        *f = star_flux(l, el, sl, sm);
    else
        *f = star_flux(r, er, sr, sm);
}
#pragma omp end declare target

static void fluxes(Hydro h, const double *rho, const double *u, const double *v, const double *p, double *flux)
{
    int n = h.nx * h.ny;
#pragma omp target teams distribute parallel for collapse(2)
    for (int j = 0; j < h.ny; j++)
        for (int i = 1; i < h.nx - 2; i++) {
            int c = j * h.nx + i;
            Prim l = {face(rho, c, 1), face(u, c, 1), face(v, c, 1), face(p, c, 1)};
            Prim r = {face(rho, c + 1, -1), face(u, c + 1, -1), face(v, c + 1, -1), face(p, c + 1, -1)};
            Cons f;
            hllc(&h, l, r, &f);
            flux[c] = f.mass;
            flux[n + c] = f.momx;
            flux[2 * n + c] = f.momy;
            flux[3 * n + c] = f.energy;
        }
}

int main(void)
{
    Hydro h = {1.4, 1e-10, opaque(500), opaque(300)};
    int n = h.nx * h.ny;
    double *rho = allocate(n, sizeof *rho), *u = allocate(n, sizeof *u), *v = allocate(n, sizeof *v),
           *p = allocate(n, sizeof *p), *flux = allocate(4 * n, sizeof *flux);
    for (int c = 0; c < n; c++) {
        int row = c / h.nx;
        double x = 0.05 * (c % h.nx), y = 0.04 * row;
        rho[c] = 1 + 0.5 * sin(x + y) + 0.01 * noise(c);
        u[c] = 1.6 * sin(0.7 * x) * cos(y) + 0.01 * noise(3 * (size_t)c);
        v[c] = 0.5 * cos(x - y);
        p[c] = (sin(0.3 * x + y) > 0 ? 1.0 : 0.4) + 0.01 * noise(5 * (size_t)c);
    }
    double best = 0;
#pragma omp target data map(to : rho[:n], u[:n], v[:n], p[:n]) map(tofrom : flux[:4 * n])
    BEST_OF(15, best, fluxes(h, rho, u, v, p, flux));
    RESULT(best, flux, 4 * n);
    free(rho), free(u), free(v), free(p), free(flux);
}
