/* Runs each case of a batch in a process of its own, so that none can spoil or hide another. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

int case_count(void);
void run_case(int number);

int main(void) {
  dup2(STDOUT_FILENO, STDERR_FILENO);
  for (int number = 0; number < case_count(); number++) {
    int status;
    if (fork() == 0) {
      alarm(30);
      run_case(number);
      exit(0);
    }
    wait(&status);
    printf("\n%s %d\nend of case\n", WIFEXITED(status) ? "exit" : "signal",
           WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status));
    fflush(stdout);
  }
}

/* Fortran's way to let another thread have a turn. */
void give_way_(void) { usleep(1); }
