#include "llvm/backend/passes.h"

#define COMBINE "instcombine<max-iterations=1;no-verify-fixpoint>"
#define TIDY "simplifycfg<switch-range-to-icmp>"
#define TIDY_WITH(options) "simplifycfg<switch-range-to-icmp;switch-to-arithmetic;" options ">"
#define HOIST "loop-mssa(licm<allowspeculation>)"

// clang-format off
#define PREPARE \
    "inferattrs,function<eager-inv>(lower-expect,simplifycfg,sroa,early-cse),ipsccp,globalopt"

#define INLINE \
    "always-inline,require<globals-aa>,function(invalidate<aa>),require<profile-summary>," \
    "cgscc(inline,function<eager-inv;no-rerun>(sroa,early-cse," COMBINE "," TIDY "),function-attrs," \
    "function(require<should-not-run-function-passes>))," \
    "deadargelim,globalopt,globaldce,rpo-function-attrs,recompute-globalsaa"

#define SIMPLIFY \
    "sroa,early-cse<memssa>,jump-threading,correlated-propagation," TIDY ",aggressive-instcombine," \
    "tailcallelim,reassociate,constraint-elimination," \
    "loop-mssa(loop-instsimplify,loop-simplifycfg,licm<no-allowspeculation>,loop-rotate," \
    "licm<allowspeculation>,simple-loop-unswitch)," TIDY "," COMBINE "," \
    "loop(loop-idiom,indvars,loop-deletion,loop-unroll-full),sroa,mldst-motion,gvn,sccp,bdce," COMBINE "," \
    "jump-threading,correlated-propagation,adce,memcpyopt,dse," HOIST "," \
    TIDY_WITH("hoist-common-insts;sink-common-insts")

#define VECTORISE \
    "drop-unnecessary-assumes,lower-constant-intrinsics,loop(loop-rotate,loop-deletion),inject-tli-mappings," \
    "loop-vectorize,infer-alignment,loop-load-elim," COMBINE "," \
    TIDY_WITH("forward-switch-cond;switch-to-lookup;no-keep-loops;hoist-common-insts;sink-common-insts") "," \
    "slp-vectorizer,vector-combine,loop-unroll<O2>,sroa<preserve-cfg>," COMBINE "," HOIST "," \
    "alignment-from-assumptions,loop-sink,instsimplify,div-rem-pairs,tailcallelim," \
    TIDY_WITH("hoist-loads-stores-with-cond-faulting;speculate-unpredictables")

const char USUAL_PASSES[] =
    PREPARE "," INLINE ",function<eager-inv>(" SIMPLIFY "),function<eager-inv>(" VECTORISE "),"
    "globaldce,constmerge,cg-profile,rel-lookup-table-converter";

const char LINEAR_PASSES[] =
    "function(sroa,early-cse,simplifycfg),cgscc(inline,function-attrs),globaldce,"
    "function(sroa,early-cse<memssa>,instsimplify,simplifycfg,loop-mssa(licm,loop-idiom),adce,simplifycfg)";

const char PRUNING_PASSES[] =
    "ipsccp,globalopt,function(simplifycfg),function-attrs,function(adce),deadargelim,function(adce),deadargelim,"
    "function(adce,simplifycfg),globalopt,globaldce,constmerge";
// clang-format on
