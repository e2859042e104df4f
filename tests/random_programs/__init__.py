"""Random kernels that are both OpenCL C and GNU C, so that the host's compiler gives their right answers.

There are random configurations too. To search further than the tests do, and shrink each kernel that fails:

    PYTHONPATH=tests python3 -m random_programs kernels FIRST LAST --gpu hd5870 --reduce
    PYTHONPATH=tests python3 -m random_programs configurations FIRST LAST
"""
