// A caller written for tfcompile. It passes unchanged with the class that TensorFlow 2.19 generates
// from scale.pbtxt and scale.config.pbtxt.
#include "scale.h"

#include <cassert>
#include <string>
#include <type_traits>

using demo::inner::Scale;
using Base = tensorflow::XlaCompiledCpuFunction;

static_assert(Scale::kNumArgs == 4 && Scale::kNumResults == 3 && Scale::kNumVariables == 2, "");
static_assert(std::is_base_of<Base, Scale>::value, "");
static_assert(!std::is_copy_constructible<Scale>::value, "");
static_assert(std::is_same<decltype(Scale().arg0(0, 0)), float &>::value, "");
static_assert(std::is_same<decltype(Scale().result1_data()), int64_t *>::value, "");
static_assert(std::is_same<decltype(Scale().var_weights(0)), const float &>::value, "");
static_assert(std::is_same<decltype(Scale().var_total()), int64_t &>::value, "");

alignas(xla::cpu_function_runtime::Align()) static const float weights[] = {1, 10, 100};

static void with_its_own_buffers()
{
    Scale scale;
    for (size_t i = 0; i < 6; i++)
        scale.arg_in(i / 3, i % 3) = static_cast<float>(i + 1);
    scale.arg1() = 5;
    scale.var_total() = 2;
    scale.set_var_weights_data(weights);
    assert(scale.Run() && scale.Run() && scale.error_msg().empty());

    const Scale &view = scale;
    assert(view.result0(0, 1) == 20 && view.result_out(1, 2) == 600 && view.result1() == 12);
    assert(view.var_total() == 12 && *static_cast<const int64_t *>(view.result_data(2)) == 12);
    assert(view.arg0_data() == view.arg_data(0) && view.result_out_data() == view.results()[0]);
    assert(view.arg0_size() == 24 && view.arg_in_count() == 6 && view.result1_size() == 8);
    assert(view.var_weights_size() == 12 && view.var_total_count() == 1);
    assert(Scale::ArgSize(2) == 12 && view.arg_size(3) == 8);
    assert(view.num_args() == 4 && view.num_results() == 3 && view.num_variables() == 2);
    assert(!view.ProgramShape() && !view.hlo_profiling_enabled() && !view.profile_counters());
}

static void with_the_callers_buffers()
{
    Base scale(Scale::StaticData(), Base::AllocMode::RESULTS_PROFILES_AND_TEMPS_ONLY);
    assert(scale.HasNameIndices() && !scale.arg_data(0));
    assert(scale.LookupArgIndex("in") == 0 && scale.LookupArgIndex("") == -1);
    assert(scale.LookupResultIndex("out") == 0 && scale.LookupResultIndex("in") == -1);
    assert(scale.LookupVariableIndex("weights") == 2 && scale.LookupVariableIndex("total") == 3);
    assert(scale.GetArgName(0) == std::string("in") &&
           scale.GetResultName(0) == std::string("out"));
    assert(scale.GetVariableName(1) == std::string("total"));

    alignas(64) float in[6] = {1, 2, 3, 4, 5, 6};
    alignas(64) int64_t step = 3, total = 4;
    const void *arguments[] = {in, &step, weights, &total};
    for (size_t i = 0; i < 4; i++)
        scale.set_arg_data(i, arguments[i]);
    scale.set_thread_pool(nullptr);
    assert(scale.Run() && total == 7 && scale.result_data(2) == &total);
    assert(static_cast<float *>(scale.result_data(0))[4] == 50);
}

int main()
{
    with_its_own_buffers();
    with_the_callers_buffers();
}
