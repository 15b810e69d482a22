#include "driver/foreign_flags.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The first row that matches counts. A row with neither `means` nor `lacks` is for flags that only tune. */
static const struct foreign_flag {
    const char *compiler; /* starts a part of the table */
    const char *names;    /* patterns as in the shell. One that starts with two dashes also matches with one */
    bool is_separable;    /* what follows the '=' may be the next argument instead */
    const char *means; /* VALUE is what follows the '=', ITEM each item of that list, and CUDA the toolkit's folder */
    const char *lacks;
} foreign_flags[] = {
    {.compiler = "nvc and pgcc", .names = "-acc", .means = "-fopenacc -fcommon"},
    {.names = "-acc=* -ta=*", .means = "-acc -target=VALUE"},
    {.names = "-target=*gpu* -target=*tesla* -target=*nvidia*", .means = "-fno-prefer-host -gpu=VALUE"},
    {.names = "-target=*multicore* -target=*host*", .means = "-fprefer-host -gpu=VALUE"},
    {.names = "-target=*", .means = "-gpu=VALUE"},
    {.names = "-noacc", .means = "-fno-openacc"},
    {.names = "-mp -mp=*", .means = "-fopenmp -fcommon"},
    {.names = "-nomp", .means = "-fno-openmp"},
    {.names = "-gpu=*[,:]* -Mcuda=*", .means = "-gpu=ITEM"},
    {.names = "-gpu=managed -gpu=unified", .means = "-fmanaged"},
    {.names = "-gpu=nofma -Mnofma", .means = "-ffp-contract=off"},
    {.names = "-gpu=fastmath", .means = "-fdevice-fast-math"},
    {.names = "-gpu=autocompare -gpu=redundant -Mpcast*", .lacks = "comparison with a run on the host"},
    {.names = "-gpu=deepcopy -gpu=zeroinit -gpu=sync -gpu=time", .lacks = "such mode"},
    {.names = "-gpu -gpu=* -cuda -Mcuda -nocuda -acclibs"},
    {.names = "-cudalib -Mcudalib", .means = "-cudalib=cublas,cufft,curand,cusolver,cusparse"},
    {.names = "-cudalib=* -Mcudalib=*",
     .means = "-idirafterCUDA/include -LCUDA/lib64 -Wl,-rpath,CUDA/lib64,--push-state,--no-as-needed -lITEM "
              "-Wl,--pop-state"},
    {.names = "-fast -fastsse", .means = "-O3"},
    {.names = "-c89", .means = "-std=gnu89"},
    {.names = "-c99 -c9x", .means = "-std=gnu99"},
    {.names = "-c11 -c1x", .means = "-std=gnu11"},
    {.names = "-c17 -c18", .means = "-std=gnu17"},
    {.names = "-tp=host -tp=native", .is_separable = true, .means = "-march=native"},
    {.names = "-tp=* -Minform=*", .is_separable = true},
    {.names = "-gopt -Mdwarf*", .means = "-g"},
    {.names = "-Kpic -KPIC", .means = "-fPIC"},
    {.names = "-Mneginfo*", .means = "-Minfo"},
    {.names = "-Mfcon", .means = "-fsingle-precision-constant"},
    {.names = "-Muchar", .means = "-funsigned-char"},
    {.names = "-Mschar", .means = "-fsigned-char"},
    {.names = "-Mnobuiltin", .means = "-fno-builtin"},
    {.names = "-Mframe", .means = "-fno-omit-frame-pointer"},
    {.names = "-Mnostdinc", .means = "-nostdinc"},
    {.names = "-Mnostdlib", .means = "-nostdlib"},
    {.names = "-Mnostartup", .means = "-nostartfiles"},
    {.names = "-Minstrument*", .means = "-finstrument-functions"},
    {.names = "-alias=traditional", .means = "-fno-strict-aliasing"},
    {.names = "-silent", .means = "-w"},
    {.names = "-Ktrap=none -Kflushz -Knoflushz -Mno* -Mautoinline* -Mbuiltin -Mcache_align -Mconcur* -Mdaz -Mdepchk "
              "-Mdse -Mextract* -Mflushz -Mfma -Mfpapprox* -Mfprelaxed* -Mfunc32 -Midiom -Minline* -Mipa* "
              "-Mlarge_arrays -Mlist -Mllvm -Mloop32 -Mlre* -Mm128 -Mmovnt -Mpfi* -Mpfo* -Mpre* -Mprof* "
              "-Mquad -Mrecip-div -Mscalarsse -Msmart* -Mstack_arrays -Munroll* -Mvect* -Mzerotrip -alias=ansi "
              "-Bstatic_pgi -static-nvidia -nvmalloc -pgc++libs -traceback -notraceback --display_error_number"},
    {.names = "--diag_*=*", .is_separable = true},
    {.names = "-Ktrap=* -fp-trap* -fpe[0-2]", .lacks = "traps for floating-point exceptions"},
    {.names = "-Mbounds -Mchk* -check=* -check-* -ftrapuv", .lacks = "such check; try -fsanitize=address"},

    {.compiler = "icc and icx", .names = "-openmp -qopenmp -qopenmp=* -fiopenmp -qsmp*", .means = "-fopenmp -fcommon"},
    {.names = "-qno-openmp -qopenmp-stubs -openmp-stubs", .means = "-fno-openmp"},
    {.names = "-qopenmp-simd -openmp-simd", .means = "-fopenmp-simd"},
    {.names = "-qoffload=none -offload=none -qno-offload -no-offload -qno-openmp-offload", .means = "-fno-offload"},
    {.names = "-qoffload=mandatory -offload=mandatory", .means = "-fmandatory-offload"},
    {.names = "-qoffload-attribute-target=* -offload-attribute-target=*",
     .lacks = "such flag; use '#pragma offload_attribute'"},
    {.names = "-xHost -xhost -xHOST", .means = "-march=native"},
    {.names = "-xCORE-AVX2 -xcore-avx2 -xAVX2", .means = "-mavx2 -mfma"},
    {.names = "-xAVX -xavx -xCORE-AVX-I", .means = "-mavx"},
    {.names = "-fp-model=strict",
     .is_separable = true,
     .means = "-Kieee -ffp-contract=off -ftrapping-math -frounding-math"},
    {.names = "-fp-model=consistent", .is_separable = true, .means = "-Kieee -ffp-contract=off"},
    {.names = "-fp-model=except", .is_separable = true, .means = "-ftrapping-math"},
    {.names =
         "-fp-model=fast* -fp-model=no-except -fp-speculation=* -diag-disable=* -diag-enable=* -diag-warning=* "
         "-diag-remark=* -debug=all -debug=full -debug=minimal -debug=extended -debug=none -debug=inline-debug-info",
     .is_separable = true},
    {.names = "-fp-model=*", .is_separable = true, .means = "-Kieee"},
    {.names = "-mp1 -fimf-precision=high* -fimf-arch-consistency=true* -no-fast-transcendentals", .means = "-Kieee"},
    {.names = "-no-fma", .means = "-ffp-contract=off"},
    {.names = "-no-ansi-alias", .means = "-fno-strict-aliasing"},
    {.names = "-restrict", .means = "-Drestrict=__restrict"},
    {.names = "-debug", .means = "-g"},
    {.names = "-w0", .means = "-w"},
    {.names = "-mkl -mkl=* -qmkl -qmkl=*", .means = "-Wl,--push-state,--no-as-needed -lmkl_rt -Wl,--pop-state"},
    {.names = "-Zp[124] -Zp", .means = "-fpack-struct"},
    {.names =
         "-x[A-Z][A-Z]* -xsse* -x*avx* -x*lake* -x*well -x*bridge -x*rapids -ax* -ip -ipo* -no-ip* -qopt-* "
         "-qno-opt-* -opt-* -no-opt-* -vec -vec-* -no-vec -simd -no-simd -par-* -parallel* -unroll* -inline-* "
         "-no-inline-* -prec-* -no-prec-* -ftz -no-ftz -fma -fimf-* -fast-transcendentals -fp-port -fp-stack-check "
         "-ansi-alias -fno-alias -fno-fnalias -fargument-noalias* -scalar-rep -no-scalar-rep -align -noalign "
         "-prof-* -qopenmp-* -qno-openmp-* -openmp-* -qoffload* -offload -offload=* -offload-* -qoverride-limits "
         "-qarch=* -qtune=* -qhot* -qaltivec -static-intel -shared-intel -intel-extensions -no-multibyte-chars "
         "-cilk-serialize -sox -Zp8 -Zp16 -w[1-5] -w[denrw][0-9]* -Wcheck -Wremarks -Wbrief -diag-*"},
    {.names = "-mmic", .lacks = "native code for the Xeon Phi"},

    {.compiler = "nvcc", .names = "--device-c --device-w -dc -dw --compile", .means = "-c"},
    {.names = "-dlink", .means = "--device-link"},
    {.names = "-Xcompiler=* --compiler-options=* -Xarch_host=*", .is_separable = true, .means = "ITEM"},
    {.names = "--linker-options=*", .is_separable = true, .means = "-Wl,VALUE"},
    {.names = "--output-file=*", .is_separable = true, .means = "-oVALUE"},
    {.names = "--include-path=*", .is_separable = true, .means = "-IITEM"},
    {.names = "--system-include=* -isystem=*", .means = "-isystemITEM"},
    {.names = "--pre-include=*", .is_separable = true, .means = "-includeITEM"},
    {.names = "--define-macro=*", .is_separable = true, .means = "-DITEM"},
    {.names = "--undefine-macro=*", .is_separable = true, .means = "-UITEM"},
    {.names = "--library-path=*", .is_separable = true, .means = "-LITEM"},
    {.names = "--library=*", .is_separable = true, .means = "-lITEM"},
    {.names = "--optimize=[0-3]", .is_separable = true, .means = "-OVALUE"},
    {.names = "--std=*", .is_separable = true, .means = "-std=VALUE"},
    {.names = "--fmad=false", .is_separable = true, .means = "-ffp-contract=off"},
    {.names = "--use_fast_math", .means = "-fdevice-fast-math"},
    {.names = "--disable-warnings", .means = "-w"},
    {.names = "--Werror=all-warnings", .is_separable = true, .means = "-Werror"},
    {.names =
         "-arch=* -code=* -gencode=* --gpu-architecture=* --gpu-code=* --generate-code=* -rdc=* "
         "--relocatable-device-code=* -Xptxas=* --ptxas-options=* -Xnvlink=* --nvlink-options=* -Xcudafe=* "
         "-Xfatbin=* --maxrregcount=* -ccbin=* --compiler-bindir=* --cudart=* --cudadevrt=* --default-stream=* "
         "--fmad=* --ftz=[tf]*e --prec-div=[tf]*e --prec-sqrt=[tf]*e --threads=* -t=[0-9]* --split-compile=* --dopt=* "
         "--keep-dir=* --machine=64 --diag-suppress=* --diag-warn=* --compress-mode=* "
         "--Werror=cross-execution-space-call",
     .is_separable = true},
    {.names =
         "-G --device-debug -lineinfo --generate-line-info --expt-* --extended-lambda --extra-device-vectorization "
         "-dlto --dlink-time-opt --keep --resource-usage -res-usage --source-in-ptx -src-in-ptx --restrict "
         "--forward-unknown-* --allow-unsupported-compiler --Wno-deprecated-gpu-targets --no-compress"},

    {.compiler = "clang, gcc and Omni", .names = "-fopenmp=* -omp --openmp", .means = "-fopenmp"},
    {.names = "-xacc", .means = "-fopenacc"},
    {.names = "-foffload=disable --offload-host-only", .means = "-fno-offload"},
    {.names = "-fopenmp-force-usm -foffload-memory=unified", .means = "-fmanaged"},
    {.names = "-fopenmp-offload-mandatory", .lacks = "such flag; set OMP_TARGET_OFFLOAD=mandatory"},
    {.names = "-Xarch_device=* -Xcuda-*=*", .is_separable = true},
    {.names = "-fopenmp-target* -fopenmp-version=* -fopenmp-cuda-* -fopenmp-assume-* -fopenmp-new-driver "
              "-fopenmp-nonaliased-maps -fopenmp-device-* -fno-openmp-* -foffload=* -foffload-lto* -foffload-options=* "
              "-foffload-memory=* -foffload-abi=* -fno-offload-* -fopenacc-dim=* -fgpu-* -fno-gpu-* -fcuda-* --cuda-* "
              "--no-cuda-* --gpu-* --no-offload-* --offload-new-driver --offload-compress --libomptarget-* "
              "--rocm-path=* --ptxas-path=* -nogpulib -nogpuinc -nocudalib -gpulibc -munsafe-fp-atomics -xmp "
              "--device=*"},

    {.compiler = "Any other of these families", .names = "-M[a-z]* -K* -q*", .lacks = "such flag"},
};

static string_list words_of(const char *text, const char *separators)
{
    string_list words = {0};
    for (const char *at = text; *(at += strspn(at, separators)); at += strcspn(at, separators))
        LIST_PUSH(words, arena_string(at, strcspn(at, separators)));
    return words;
}

static bool matches(const struct foreign_flag *flag, const char *argument)
{
    LIST_EACH(pattern, words_of(flag->names, " "))
        if (!fnmatch(*pattern, argument, 0) || ((*pattern)[1] == '-' && !fnmatch(*pattern + 1, argument, 0)))
            return true;
    return false;
}

static const char *toolkit_folder(void)
{
    return getenv("CUDA_HOME") ? getenv("CUDA_HOME") : getenv("CUDA_PATH") ? getenv("CUDA_PATH") : "/usr/local/cuda";
}

static void add_meaning(const char *word, const char *value, string_list *out)
{
    const char *whole = strstr(word, "VALUE"), *item = strstr(word, "ITEM"), *toolkit = strstr(word, "CUDA");
    const char *hole = whole ? whole : item ? item : toolkit;
    string_list fillings = {0};
    if (item)
        fillings = words_of(value, strncmp(word, "-gpu=", strlen("-gpu=")) ? ", " : ",:");
    else
        LIST_PUSH(fillings, whole ? value : toolkit_folder());
    LIST_EACH(filling, fillings)
        LIST_PUSH(*out,
                  hole ? arena_format("%.*s%s%s", (int)(hole - word), word, *filling, hole + strspn(hole, "ACDEILMTUV"))
                       : word);
}

int translate_foreign_flag(const char *argument, const char *next, string_list *out)
{
    const char *joined = next && !strchr(argument, '=') ? arena_format("%s=%s", argument, next) : NULL;
    for (const struct foreign_flag *flag = foreign_flags; flag < foreign_flags + COUNT_OF(foreign_flags); flag++) {
        bool takes_next = flag->is_separable && joined && matches(flag, joined);
        if (!takes_next && !matches(flag, argument))
            continue;
        const char *equals = strchr(argument, '=');
        LIST_EACH(word, words_of(flag->means ? flag->means : "", " "))
            add_meaning(*word, takes_next ? next : equals ? equals + 1 : "", out);
        if (flag->lacks)
            fprintf(stderr, "ferrycc: warning: '%s' is ignored: Ferry has no %s\n", argument, flag->lacks);
        return 1 + takes_next;
    }
    return 0;
}

void print_foreign_flags(void)
{
    for (const struct foreign_flag *flag = foreign_flags; flag < foreign_flags + COUNT_OF(foreign_flags); flag++) {
        if (flag->compiler)
            printf("\n## %s\n\n| Flags | Taken as |\n|---|---|\n", flag->compiler);
        printf("| `%s`%s | ", flag->names, flag->is_separable ? " †" : "");
        if (flag->means)
            printf("`%s` |\n", flag->means);
        else if (flag->lacks)
            printf("A warning that Ferry has no %s |\n", flag->lacks);
        else
            printf("Nothing |\n");
    }
}
