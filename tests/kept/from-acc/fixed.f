      SUBROUTINE STEP(A, B, N)
      REAL A(N), B(N)
!$    INTEGER :: I1 ! accomp: from acc
C$ACC PARALLEL LOOP COPY(A)
C$ACC& COPYIN(B)
C$OMP TARGET TEAMS DISTRIBUTE PARALLEL DO MAP(TOFROM: A) ! accomp: from acc
C$OMP& MAP(TO: B) ! accomp: from acc
      DO 10 I = 1, N
        A(I) = B(I)
   10 CONTINUE
C$ACC KERNELS
!$    IF (.FALSE.) THEN ! accomp: from acc
      A = A + B
!$    END IF ! accomp: from acc
C$OMP TARGET TEAMS DISTRIBUTE PARALLEL DO ! accomp: from acc
!$    DO I1 = 1, UBOUND(A,1) ! accomp: from acc
!$      A(I1) = A(I1) + B(I1) ! accomp: from acc
!$    END DO ! accomp: from acc
C$ACC END KERNELS
C$OMP END TARGET TEAMS DISTRIBUTE PARALLEL DO ! accomp: from acc
      END
