/* Makes a real MPI library unforgiving: standard sends and collectives are synchronous, and every request must
 * be over at MPI_Finalize. Both names of each procedure are defined, because Fortran bindings may call either. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>

static long open_requests;

#define REAL(name) ((__typeof__(&MPI_##name))dlsym(RTLD_NEXT, "PMPI_" #name))
#define WRAP(name, ...)                                                 \
    int PMPI_##name(__VA_ARGS__) __attribute__((alias("MPI_" #name))); \
    int MPI_##name(__VA_ARGS__)

#define MESSAGE int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm
#define STARTS(name, real, Buffer)                                      \
    WRAP(name, Buffer buffer, MESSAGE, MPI_Request *request) {          \
        open_requests++;                                                \
        return REAL(real)(buffer, count, type, peer, tag, comm, request); \
    }

WRAP(Send, const void *buffer, MESSAGE) { return REAL(Ssend)(buffer, count, type, peer, tag, comm); }
STARTS(Isend, Issend, const void *)
STARTS(Issend, Issend, const void *)
STARTS(Irecv, Irecv, void *)
STARTS(Send_init, Ssend_init, const void *)
STARTS(Recv_init, Recv_init, void *)

WRAP(Ireduce, const void *in, void *out, int count, MPI_Datatype type, MPI_Op op, int root, MPI_Comm comm, MPI_Request *request) {
    open_requests++;
    return REAL(Ireduce)(in, out, count, type, op, root, comm, request);
}

WRAP(Ibarrier, MPI_Comm comm, MPI_Request *request) {
    open_requests++;
    return REAL(Ibarrier)(comm, request);
}

WRAP(Sendrecv, const void *out, int sent, MPI_Datatype sent_type, int dest, int sent_tag, void *in, MESSAGE, MPI_Status *status) {
    MPI_Request send;
    REAL(Issend)(out, sent, sent_type, dest, sent_tag, comm, &send);
    REAL(Recv)(in, count, type, peer, tag, comm, status);
    return REAL(Wait)(&send, MPI_STATUS_IGNORE);
}

/* Waits for all ranks, and fails unless they have come for the same collective with the same root. */
static void meet(MPI_Comm comm, int collective, int root) {
    int is_inter, own[] = {collective, -collective, root, -root}, most[4];
    REAL(Comm_test_inter)(comm, &is_inter);
    REAL(Allreduce)(own, most, 4, MPI_INT, MPI_MAX, comm);
    if (most[0] != -most[1] || (!is_inter && most[2] != -most[3])) {
        fprintf(stderr, "the ranks disagree on a collective\n");
        exit(3);
    }
}

#define MEETS(name, root, ...)          \
    {                                   \
        meet(comm, __LINE__, root);     \
        return REAL(name)(__VA_ARGS__); \
    }
#define PARTS const void *out, int sent, MPI_Datatype sent_type, void *in, int count, MPI_Datatype type
#define OPERANDS const void *out, void *in, int count, MPI_Datatype type, MPI_Op op

WRAP(Barrier, MPI_Comm comm) MEETS(Barrier, 0, comm)
WRAP(Bcast, void *data, int count, MPI_Datatype type, int root, MPI_Comm comm) MEETS(Bcast, root, data, count, type, root, comm)
WRAP(Reduce, OPERANDS, int root, MPI_Comm comm) MEETS(Reduce, root, out, in, count, type, op, root, comm)
WRAP(Allreduce, OPERANDS, MPI_Comm comm) MEETS(Allreduce, 0, out, in, count, type, op, comm)
WRAP(Gather, PARTS, int root, MPI_Comm comm) MEETS(Gather, root, out, sent, sent_type, in, count, type, root, comm)
WRAP(Scatter, PARTS, int root, MPI_Comm comm) MEETS(Scatter, root, out, sent, sent_type, in, count, type, root, comm)
WRAP(Allgather, PARTS, MPI_Comm comm) MEETS(Allgather, 0, out, sent, sent_type, in, count, type, comm)

/* MPICH polls this without ever yielding, which makes a run with more ranks than cores slow. */
unsigned ucp_worker_progress(void *worker) {
    static unsigned (*real)(void *);
    if (!real) real = dlsym(RTLD_NEXT, "ucp_worker_progress");
    unsigned events = real(worker);
    if (events == 0) sched_yield();
    return events;
}

/* Ends the rank once it has used so much more processor time. */
WRAP(Pcontrol, const int milliseconds, ...) {
    struct itimerval budget = {.it_value = {milliseconds / 1000, milliseconds % 1000 * 1000}};
    return setitimer(ITIMER_PROF, &budget, NULL);
}

static int count_open(int count, const MPI_Request *requests) {
    int open = 0;
    for (int i = 0; i < count; i++) open += requests[i] != MPI_REQUEST_NULL;
    return open;
}

#define ENDS(name, count, ...)                              \
    {                                                       \
        int before = count_open(count, requests);           \
        int result = REAL(name)(__VA_ARGS__);               \
        open_requests -= before - count_open(count, requests); \
        return result;                                      \
    }

WRAP(Request_free, MPI_Request *requests) ENDS(Request_free, 1, requests)
WRAP(Wait, MPI_Request *requests, MPI_Status *status) ENDS(Wait, 1, requests, status)
WRAP(Test, MPI_Request *requests, int *flag, MPI_Status *status) ENDS(Test, 1, requests, flag, status)
WRAP(Waitall, int n, MPI_Request *requests, MPI_Status *statuses) ENDS(Waitall, n, n, requests, statuses)
WRAP(Testall, int n, MPI_Request *requests, int *flag, MPI_Status *statuses) ENDS(Testall, n, n, requests, flag, statuses)
WRAP(Waitany, int n, MPI_Request *requests, int *index, MPI_Status *status) ENDS(Waitany, n, n, requests, index, status)

WRAP(Finalize, void) {
    if (open_requests > 0) {
        fprintf(stderr, "%ld requests are still open at MPI_Finalize\n", open_requests);
        exit(3);
    }
    meet(MPI_COMM_WORLD, __LINE__, 0);
    MPI_Pcontrol(0);
    return REAL(Finalize)();
}
