/* SMPI's own MPI_Alltoallv sends a message for every empty buffer, and each call of a round has
 * mostly those. Simulating them would take hours, so this one takes its place and sends the rest.
 */
#include "kernels/base/memory.h"

#include <mpi.h>
#include <stdlib.h>

int MPI_Alltoallv(const void *sendbuf, const int *sendcounts, const int *sdispls,
                  MPI_Datatype sendtype, void *recvbuf, const int *recvcounts, const int *rdispls,
                  MPI_Datatype recvtype, MPI_Comm comm) {
    int ranks = 0;
    int bytes = 0;
    int count = 0;
    MPI_Comm_size(comm, &ranks);
    MPI_Type_size(sendtype, &bytes);
    MPI_Request *requests = memory_new(2 * (size_t)ranks, sizeof(MPI_Request));
    for (int peer = 0; peer < ranks; peer++) {
        if (recvcounts[peer]) {
            MPI_Irecv((char *)recvbuf + (long)rdispls[peer] * bytes, recvcounts[peer], recvtype,
                      peer, 0, comm, &requests[count++]);
        }
        if (sendcounts[peer]) {
            MPI_Isend((const char *)sendbuf + (long)sdispls[peer] * bytes, sendcounts[peer],
                      sendtype, peer, 0, comm, &requests[count++]);
        }
    }
    for (int i = 0; i < count; i++) {
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
    }
    free(requests);
    return MPI_SUCCESS;
}
