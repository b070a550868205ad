/* The environment variables that change a launch's performance. Each is named in full, since a
 * prefix such as OMPI_MCA_ or SLURM_ also covers keys and tokens. */
#include "harness/results/context.h"

#include "kernels/base/text.h"

#include <stdlib.h>
#include <string.h>

// clang-format off
const char *const fabric_variables[] = {
    "OMPI_MCA_pml", "OMPI_MCA_btl", "OMPI_MCA_mtl", "OMPI_MCA_coll",
    "OMPI_MCA_btl_tcp_if_include", "OMPI_MCA_btl_tcp_if_exclude", "OMPI_MCA_btl_tcp_links",
    "OMPI_MCA_btl_tcp_eager_limit", "OMPI_MCA_btl_openib_if_include",
    "OMPI_MCA_btl_vader_single_copy_mechanism", "OMPI_MCA_smsc",
    "OMPI_MCA_mtl_ofi_provider_include", "OMPI_MCA_coll_hcoll_enable", "OMPI_MCA_coll_ucc_enable",
    "OMPI_MCA_coll_tuned_use_dynamic_rules", "OMPI_MCA_coll_tuned_alltoallv_algorithm",
    "OMPI_MCA_coll_tuned_allreduce_algorithm",
    "MPIR_CVAR_NOLOCAL", "MPIR_CVAR_CH4_NETMOD", "MPIR_CVAR_ALLTOALLV_INTRA_ALGORITHM",
    "MPIR_CVAR_ASYNC_PROGRESS", "MPICH_NOLOCAL", "MPICH_NO_LOCAL", "MPICH_ASYNC_PROGRESS",
    "MPICH_OFI_NIC_POLICY", "MPICH_SMP_SINGLE_COPY_MODE", "MPICH_ALLTOALLV_THROTTLE",
    "I_MPI_FABRICS", "I_MPI_OFI_PROVIDER", "I_MPI_SHM", "I_MPI_ADJUST_ALLTOALLV",
    "I_MPI_ASYNC_PROGRESS", "MV2_IBA_HCA", "MV2_USE_SHARED_MEM",
    "UCX_TLS", "UCX_NET_DEVICES", "UCX_RNDV_THRESH", "UCX_RNDV_SCHEME", "UCX_MAX_RNDV_RAILS",
    "UCX_IB_SL", "FI_PROVIDER", "FI_TCP_IFACE", "FI_VERBS_IFACE", "FI_CXI_RX_MATCH_MODE",
    "FI_EFA_USE_DEVICE_RDMA", "PSM2_DEVICES", "PSM2_MULTIRAIL", "PSM3_DEVICES", "PSM3_NIC",
    "SLURM_CLUSTER_NAME", "SLURM_NETWORK", "SLURM_CPU_FREQ_REQ", NULL};

const char *const launch_variables[] = {
    "OMPI_MCA_mpi_yield_when_idle", "OMPI_MCA_hwloc_base_binding_policy",
    "OMPI_MCA_rmaps_base_mapping_policy", "I_MPI_PIN_DOMAIN", "MV2_ENABLE_AFFINITY",
    "OMP_WAIT_POLICY", "OMP_PROC_BIND", "OMP_PLACES", "GOMP_SPINCOUNT", "KMP_BLOCKTIME",
    "SLURM_JOB_PARTITION", "SLURM_JOB_NUM_NODES", "SLURM_TASKS_PER_NODE", "SLURM_CPUS_PER_TASK",
    "SLURM_THREADS_PER_CORE", "SLURM_HINT", "SLURM_DISTRIBUTION", "SLURM_CPU_BIND_TYPE",
    "SLURM_MEM_BIND_TYPE", "SLURM_MPI_TYPE", "SLURM_TOPOLOGY_ADDR", NULL};
// clang-format on

static void add_variables(Variables *variables, const char *const *names) {
    for (; *names; names++) {
        const char *value = getenv(*names);
        if (value) {
            LIST_ADD(variables, (VariableRecord){text_copy(*names), text_copy(value)});
        }
    }
}

Variables context_read_variables(void) {
    Variables variables = {0};
    add_variables(&variables, fabric_variables);
    add_variables(&variables, launch_variables);
    return variables;
}

const char *context_variable(const Context *context, const char *name) {
    for (size_t i = 0; i < context->environment.count; i++) {
        if (strcmp(context->environment.items[i].name, name) == 0) {
            return context->environment.items[i].value;
        }
    }
    return NULL;
}
