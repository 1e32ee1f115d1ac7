//! Each launcher's variables.

use devmath::hal::process::launcher;

use crate::child::Child;

const SRUN: &str = "SLURM_STEP_NUM_TASKS=11 SLURM_STEP_TASKS_PER_NODE=4(x2),3 SLURM_LOCALID=2";

#[test]
fn the_innermost_launcher_describes_the_job() {
    let open_mpi_alone = "OMPI_COMM_WORLD_SIZE=1 OMPI_COMM_WORLD_LOCAL_SIZE=1 OMPI_COMM_WORLD_LOCAL_RANK=0";
    // Whether there are other ranks, how many in all and on this node, and the rank within it.
    for (variables, expected) in [
        ("", (false, None, 1, 0)),
        (
            "OMPI_COMM_WORLD_SIZE=8 OMPI_COMM_WORLD_LOCAL_SIZE=4 OMPI_COMM_WORLD_LOCAL_RANK=3",
            (true, Some(8), 4, 3),
        ),
        (
            "MV2_COMM_WORLD_SIZE=8 MV2_COMM_WORLD_LOCAL_SIZE=4 MV2_COMM_WORLD_LOCAL_RANK=3",
            (true, Some(8), 4, 3),
        ),
        ("PMI_SIZE=8 MPI_LOCALNRANKS=4 MPI_LOCALRANKID=3", (true, Some(8), 4, 3)),
        ("PALS_RANKID=0 PALS_LOCAL_SIZE=4 PALS_LOCAL_RANKID=0", (true, None, 4, 0)),
        ("PALS_RANKID=1 PALS_LOCAL_SIZE=1 PALS_LOCAL_RANKID=0", (true, None, 1, 0)),
        ("PMIX_RANK=5", (true, None, 1, 0)),
        ("FLUX_JOB_SIZE=7 FLUX_JOB_NNODES=2 FLUX_TASK_LOCAL_ID=3", (true, Some(7), 4, 3)),
        (&format!("{SRUN} SLURM_NODEID=1"), (true, Some(11), 4, 2)),
        (&format!("{SRUN} SLURM_NODEID=2"), (true, Some(11), 3, 2)),
        (&format!("{SRUN} SLURM_NODEID=3"), (true, Some(11), 1, 2)),
        (&format!("{SRUN} SLURM_NODEID=1 {open_mpi_alone}"), (false, Some(1), 1, 0)),
        // A serial program in a batch script.
        ("SLURM_NTASKS=8 SLURM_TASKS_PER_NODE=8 SLURM_NODEID=0 SLURM_LOCALID=0", (false, None, 1, 0)),
        ("PMI_SIZE=x MPI_LOCALNRANKS=0 FLUX_JOB_NNODES=0", (false, None, 1, 0)),
    ] {
        Child::new(variables).with(variables).run(|| {
            let (on_node, local_rank) = (launcher::ranks_on_node(), launcher::local_rank().unwrap());
            assert_eq!((launcher::has_other_ranks(), launcher::ranks(), on_node, local_rank), expected);
        });
    }
}
