/* placement.c: the ranks of one node share out the CPUs and devices that the launcher gave them. */
#include "base/settings.h"
#include "cluster/geometry/affinity.h"
#include "cluster/job.h"
#include "device/first_device.h"
#include "services/bridge.h"

#include <omp.h>

#ifdef FERRY_HAVE_HWLOC
#include <hwloc.h>
#include <hwloc/glibc-sched.h>
#endif

static int node_rank, node_size;
static int *node_ranks; /* rising */
static cpu_set_t *masks;

static void order_by_number(int *order)
{
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        order[cpu] = cpu;
}

#ifdef FERRY_HAVE_HWLOC
/* CPUs outside this rank's own mask count too, because all ranks must see the same node. */
static hwloc_topology_t load_topology(enum hwloc_type_filter_e devices)
{
    hwloc_topology_t topology = NULL;
    hwloc_topology_init(&topology);
    hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
    hwloc_topology_set_type_filter(topology, HWLOC_OBJ_PCI_DEVICE, devices);
    if (hwloc_topology_load(topology) != 0)
        ferry_job_fail(NULL, "hwloc cannot read this node's topology");
    return topology;
}

/* The kernel often numbers the two threads of a core far apart. */
static void order_cpus(int *order)
{
    order_by_number(order);
    hwloc_topology_t topology = load_topology(HWLOC_TYPE_FILTER_KEEP_NONE);
    int placed = 0;
    for (hwloc_obj_t cpu = NULL; (cpu = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_PU, cpu));) {
        int at = placed;
        while (at < CPU_SETSIZE && order[at] != (int)cpu->os_index)
            at++;
        if (at < CPU_SETSIZE) {
            order[at] = order[placed];
            order[placed++] = (int)cpu->os_index;
        }
    }
    hwloc_topology_destroy(topology);
}

static void find_near_cpus(const ferry_device_info *devices, int count, cpu_set_t *near)
{
    hwloc_topology_t topology = load_topology(HWLOC_TYPE_FILTER_KEEP_IMPORTANT);
    for (int i = 0; i < count; i++) {
        hwloc_obj_t card = hwloc_get_pcidev_by_busid(topology, (unsigned)devices[i].pci_domain,
                                                     (unsigned)devices[i].pci_bus, (unsigned)devices[i].pci_device, 0);
        if (card && devices[i].is_gpu)
            hwloc_cpuset_to_glibc_sched_affinity(topology, hwloc_get_non_io_ancestor_obj(topology, card)->cpuset,
                                                 &near[i], sizeof near[i]);
    }
    hwloc_topology_destroy(topology);
}
#else
static void order_cpus(int *order)
{
    order_by_number(order);
}

static void find_near_cpus(const ferry_device_info *devices, int count, cpu_set_t *near)
{
    (void)devices;
    memset(near, 0, (size_t)count * sizeof *near);
}
#endif

static int choose_device(const ferry_device_info *devices, int count)
{
    cpu_set_t *near = ferry_new((size_t)count * sizeof *near);
    if (devices->is_gpu)
        find_near_cpus(devices, count, near);
    int device = ferry_share_devices(masks, node_rank, near, count);
    free(near);
    return device;
}

static void meet_the_node(void)
{
    MPI_Comm node;
    MPI_Comm_split_type(ferry_job_world, MPI_COMM_TYPE_SHARED, ferry_job_rank, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &node_rank);
    MPI_Comm_size(node, &node_size);
    struct seat {
        int rank;
        cpu_set_t mask;
    } own = {.rank = ferry_job_rank}, *seats = ferry_new((size_t)node_size * sizeof own);
    if (sched_getaffinity(0, sizeof own.mask, &own.mask) != 0)
        memset(&own.mask, 0xff, sizeof own.mask);
    MPI_Allgather(&own, sizeof own, MPI_BYTE, seats, sizeof own, MPI_BYTE, node);
    MPI_Comm_free(&node);
    node_ranks = ferry_new((size_t)node_size * sizeof *node_ranks);
    masks = ferry_new((size_t)node_size * sizeof *masks);
    for (int i = 0; i < node_size; i++) {
        node_ranks[i] = seats[i].rank;
        masks[i] = seats[i].mask;
    }
    free(seats);
}

/* The user's own binding and count of threads are left alone. */
static void take_cpus(bool is_crowded)
{
    int cpus = is_crowded ? 1 : CPU_COUNT(&masks[node_rank]);
    if (!ferry_setting_value(FERRY_SETTING_OMP_NUM_THREADS) && cpus < omp_get_max_threads())
        omp_set_num_threads(cpus);
    if (!is_crowded && omp_get_proc_bind() == omp_proc_bind_false && omp_get_max_threads() <= cpus)
        sched_setaffinity(0, sizeof *masks, &masks[node_rank]);
}

bool ferry_placement_start(void)
{
    ferry_bridge_wrap_device_numbers();
    meet_the_node();
    if (node_size == 1)
        return false;
    int order[CPU_SETSIZE];
    order_cpus(order);
    bool is_crowded = ferry_share_cpus(masks, node_size, order);
    take_cpus(is_crowded);
    ferry_machine_set_first_device_rule(choose_device);
    return is_crowded;
}

bool ferry_shares_node(int rank)
{
    for (int i = 0; i < node_size; i++)
        if (node_ranks[i] == rank)
            return true;
    return false;
}
