// Kernels for tests/analysis/test_kernel_cases.py. Each case is put in a namespace of its own.
// Its first line has its name and the dtypes of x with which it runs. Behind "partly:", reading may
// leave cells unknown. Otherwise it has to answer them all.
#define KERNEL void kernel(const Tensor& x, const Tensor& w, bool fast, int64_t mode)
#define ALL(t) AT_DISPATCH_ALL_TYPES((t).scalar_type(), "k", [&] { consume((t).data_ptr<scalar_t>()); })
#define FLOATS(t) AT_DISPATCH_FLOATING_TYPES((t).scalar_type(), "k", [&] { consume((t).data_ptr<scalar_t>()); })
#define REFUSE do { TORCH_CHECK(false, "not supported"); } while (0)

// precedence: int32, int64
KERNEL { auto d = x.scalar_type(); TORCH_CHECK(d == at::kInt || d == at::kFloat && d == at::kDouble || !(d != at::kLong)); ALL(x); }
// comparison_that_looks_like_a_template: int64, float64
KERNEL { int size = x.element_size(), low = 2; TORCH_CHECK(low < size && size > (low + 2)); ALL(x); }
// shifts_and_masks: int32, float32
KERNEL { TORCH_CHECK(((1 << x.element_size()) >> 2 & 4) != 0); ALL(x); }
// dangling_else: integers, float32
KERNEL { if (x.is_floating_point()) if (x.element_size() == 8) REFUSE; else {} ALL(x); }
// comma_and_chained_assignment: float32, float64
KERNEL { Tensor a, b; a = b = (w, x); FLOATS(a); }
// variable_in_a_condition: int32, float32
KERNEL { if (auto size = x.element_size(); size < 4) REFUSE; if (const bool wide = x.element_size() == 8) REFUSE; ALL(x); }
// flag_that_was_checked: float32, float64
KERNEL { TORCH_CHECK(!fast); if (fast) { ALL(x); } else { FLOATS(x); } }
// modes_exclude_each_other: float32, float64
KERNEL { TORCH_CHECK(mode == 0); if (mode > 0) { ALL(x); } else { FLOATS(x); } }
// flag_tested_twice: int32, float32
KERNEL { if (fast) TORCH_CHECK(x.dtype() == at::kFloat); if (!fast) TORCH_CHECK(x.dtype() == at::kInt); ALL(x); }
// flag_tested_in_a_helper: int32, float32
inline void unless(bool flag, const Tensor& t) { if (!flag) TORCH_CHECK(t.dtype() == at::kInt); }
KERNEL { if (fast) TORCH_CHECK(x.dtype() == at::kFloat); unless(fast, x); ALL(x); }
// dimensions_tested_twice: float32, float64
KERNEL { Tensor y = x.dim() == 2 ? x : x.to(at::kFloat); if (x.dim() == 2) { FLOATS(y); } else { REFUSE; } }
// size_kept_in_a_variable: float32, float64
KERNEL { const auto n = x.size(0) * x.size(1); if (n > 2) FLOATS(x); if (n <= 2) FLOATS(x); ALL(x); }
// reference_to_either: partly: all common, uint16/32/64, float8, complex32
KERNEL { Tensor a = x, b = x; Tensor& chosen = x.dim() ? a : b; chosen = x.to(at::kFloat); a.data_ptr<float>(); }
// pointer_to_a_variable: integers, float32, float64
KERNEL { Tensor y = x; Tensor* p = &y; *p = p->to(at::kDouble); y.data_ptr<double>(); ALL(x); }
// reference_from_a_function: partly: integers, float32, float64
inline Tensor& second(Tensor& a, Tensor& b) { return b; }
KERNEL { Tensor a = x, b = x; second(a, b) = x.to(at::kFloat); b.data_ptr<float>(); ALL(x); }
// tuple_written_through_get: float32, float64
KERNEL { auto both = std::make_tuple(x, x); std::get<1>(both) = x.to(at::kFloat); std::get<1>(both).data_ptr<float>(); FLOATS(std::get<0>(both)); }
// structured_binding_of_a_struct: float32, float64
struct Pair { Tensor first, second; };
KERNEL { auto [a, b] = Pair{x.to(at::kInt), x}; a.data_ptr<int>(); FLOATS(b); }
// designated_fields: int32
struct Job { bool strict = false; at::ScalarType wanted = at::kInt; };
inline void run(const Job& job, const Tensor& t) { if (job.strict) TORCH_CHECK(t.dtype() == job.wanted); }
KERNEL { run({.strict = true}, x); ALL(x); }
// field_set_by_a_helper: uint8, int8, int16, int32, float32
struct Params { bool is_wide; int n; };
inline void fill(Params* params, const Tensor& t) { params->is_wide = t.element_size() == 8; }
KERNEL { Params params; fill(&params, x); TORCH_CHECK(!params.is_wide); ALL(x); }
// reference_field: integers, float32, float64
struct Holder { Tensor& held; Holder(Tensor& t) : held(t) {} void widen() { held = held.to(at::kDouble); } };
KERNEL { Tensor y = x; Holder holder(y); holder.widen(); y.data_ptr<double>(); ALL(x); }
// check_in_a_constructor_of_a_base: float32, float64
struct Checked { Checked(const Tensor& t) { TORCH_CHECK(t.is_floating_point()); } };
struct Runner : Checked { Runner(const Tensor& t) : Checked(t) {} };
KERNEL { Runner runner(x); ALL(x); }
// check_in_a_destructor: partly: float32, float64
struct Late { Tensor t; ~Late() noexcept(false) { if (!std::uncaught_exceptions()) TORCH_CHECK(t.is_floating_point()); } };
KERNEL { Late late{x}; ALL(x); }
// virtual_method: float32, float64
struct Base { virtual void check(const Tensor& t) const {} void run(const Tensor& t) const { check(t); } };
struct Strict : Base { void check(const Tensor& t) const override { TORCH_CHECK(t.is_floating_point()); } };
KERNEL { Strict strict; const Base& base = strict; base.run(x); ALL(x); }
// method_defined_outside: float32
struct Op { void apply(const Tensor& t) const; static bool takes(at::ScalarType d); };
bool Op::takes(at::ScalarType d) { return d != at::kDouble; }
void Op::apply(const Tensor& t) const { TORCH_CHECK(takes(t.scalar_type())); FLOATS(t); }
KERNEL { Op().apply(x); }
// functor_specialised: int32
template <typename T> struct Add { void operator()(T* data) const {} };
template <> struct Add<int64_t> { void operator()(int64_t* data) const { REFUSE; } };
KERNEL { AT_DISPATCH_INDEX_TYPES(x.scalar_type(), "k", [&] { Add<index_t>{}(x.data_ptr<index_t>()); }); }
// object_made_from_a_pointer: float32
template <typename T> struct View { T* data; View(T* p) : data(p) {} void run() { if (sizeof(T) == 8) REFUSE; } };
KERNEL { AT_DISPATCH_FLOATING_TYPES(x.scalar_type(), "k", [&] { View<scalar_t> view(x.data_ptr<scalar_t>()); view.run(); }); }
// failure_deep_behind_pointers: float32
template <typename T> void inner(T* p) { if constexpr (std::is_same_v<T, double>) throw std::runtime_error("no"); }
template <typename T> void outer(T* p, int64_t n) { for (int64_t i = 0; i < n; i++) inner(p + i); }
KERNEL { AT_DISPATCH_FLOATING_TYPES(x.scalar_type(), "k", [&] { outer(x.data_ptr<scalar_t>(), x.numel()); }); }
// overload_on_an_element: float32
inline void step(float) {}
inline void step(double) { REFUSE; }
KERNEL { AT_DISPATCH_FLOATING_TYPES(x.scalar_type(), "k", [&] { step(x.data_ptr<scalar_t>()[0]); }); }
// overload_on_a_variable: float32
inline void step(float) {}
inline void step(double) { REFUSE; }
KERNEL { AT_DISPATCH_FLOATING_TYPES(x.scalar_type(), "k", [&] { scalar_t sum = 0; sum += 1; step(sum); }); }
// overload_on_a_tag: integers
inline void run(std::true_type) {}
inline void run(std::false_type) { REFUSE; }
KERNEL { AT_DISPATCH_ALL_TYPES(x.scalar_type(), "k", [&] { run(std::is_integral<scalar_t>{}); }); }
// enable_if: int32, int64, float32, float64
template <typename T> std::enable_if_t<(sizeof(T) > 2)> run(T*) {}
template <typename T> std::enable_if_t<(sizeof(T) <= 2)> run(T*) { REFUSE; }
KERNEL { AT_DISPATCH_ALL_TYPES(x.scalar_type(), "k", [&] { run(x.data_ptr<scalar_t>()); }); }
// specialisation_by_deduction: float32
template <typename T> void run(T* p) {}
template <> void run(double* p) { REFUSE; }
KERNEL { AT_DISPATCH_FLOATING_TYPES(x.scalar_type(), "k", [&] { run(x.data_ptr<scalar_t>()); }); }
// specialisation_from_a_macro: float64
template <typename T> void run(const Tensor& t) { t.data_ptr<T>(); }
#define NOT_FOR(T) template <> void run<T>(const Tensor& t) { REFUSE; }
NOT_FOR(float)
KERNEL { AT_DISPATCH_FLOATING_TYPES(x.scalar_type(), "k", [&] { run<scalar_t>(x); }); }
// function_named_by_a_macro: int16
#define DEFINE_FOR(name, T) inline void name##_only(const Tensor& t) { t.data_ptr<T>(); }
DEFINE_FOR(narrow, int16_t)
KERNEL { narrow_only(x); }
// variable_template: int64
template <typename T> constexpr bool is_ok = true;
template <> constexpr bool is_ok<int> = false;
KERNEL { AT_DISPATCH_INDEX_TYPES(x.scalar_type(), "k", [&] { TORCH_CHECK(is_ok<index_t>); }); }
// partial_specialisation: float32, float64
template <typename T> struct IsComplex : std::false_type {};
template <typename T> struct IsComplex<c10::complex<T>> : std::true_type {};
KERNEL { AT_DISPATCH_FLOATING_AND_COMPLEX_TYPES(x.scalar_type(), "k", [&] { TORCH_CHECK(!IsComplex<scalar_t>::value); }); }
// fold: int8, float64
template <typename... T> bool is_one_of(const Tensor& t) { return ((t.scalar_type() == c10::CppTypeToScalarType<T>::value) || ...); }
KERNEL { TORCH_CHECK((is_one_of<int8_t, double>(x))); }
// recursion_over_a_pack: float32
inline void all_float() {}
template <typename... Rest> void all_float(const Tensor& t, const Rest&... rest) { t.data_ptr<float>(); all_float(rest...); }
KERNEL { all_float(w, x); }
// type_given_to_a_generic_lambda: int64
template <typename F> void with_type(at::ScalarType d, F f) { if (d == at::kFloat) f(float{}); else if (d == at::kLong) f(int64_t{}); else REFUSE; }
KERNEL { with_type(x.scalar_type(), [&](auto zero) { using T = decltype(zero); TORCH_CHECK(sizeof(T) == 8); x.data_ptr<T>(); }); }
// table_of_functions: int32, float32
inline void as_float(const Tensor& t) { t.data_ptr<float>(); }
inline void as_int(const Tensor& t) { t.data_ptr<int>(); }
KERNEL { void (*run)(const Tensor&) = x.is_floating_point() ? &as_float : &as_int; run(x); }
// map_of_functions: int32, float32
KERNEL { std::map<at::ScalarType, int> widths = {{at::kFloat, 4}, {at::kInt, 4}}; consume(&widths.at(x.scalar_type())); ALL(x); }
// stored_function: float32, float64
KERNEL { std::function<void()> check = [] {}; if (!x.is_floating_point()) check = [] { REFUSE; }; check(); ALL(x); }
// captured_by_value_before_a_write: float32
KERNEL { Tensor y = x; auto use = [y] { y.data_ptr<float>(); }; y = y.to(at::kFloat); use(); }
// lambda_called_twice: float32, float64
KERNEL { int calls = 0; auto next = [&] { if (++calls == 2) FLOATS(x); }; next(); next(); ALL(x); }
// global_that_changes: partly: float32, float64
bool is_strict = false;
inline void tighten() { is_strict = true; }
KERNEL { tighten(); if (is_strict) FLOATS(x); ALL(x); }
// static_variable_in_a_helper: partly: float32, float64
inline bool is_first_call() { static int count = 0; return ++count == 1; }
KERNEL { is_first_call(); if (!is_first_call()) FLOATS(x); ALL(x); }
// second_round_of_a_loop: partly: float32, float64
KERNEL { for (int64_t i = 0; i < x.size(0); i++) if (i > 0) FLOATS(x); ALL(x); }
// change_in_the_first_round: integers, float32, float64
KERNEL { Tensor y = x; int round = 0; while (round < 2) { if (round++) y.data_ptr<float>(); y = y.to(at::kFloat); } ALL(x); }
// loop_over_a_list_of_dtypes: int32, float64
KERNEL { bool found = false; for (auto d : {at::kInt, at::kDouble}) { if (d != x.scalar_type()) continue; found = true; break; } TORCH_CHECK(found); }
// loop_with_iterators: float32, float64
KERNEL { std::vector<Tensor> all{x, x}; for (auto it = all.begin(); it != all.end(); ++it) TORCH_CHECK(it->is_floating_point()); ALL(x); }
// list_converted_in_place: integers, float32, float64
KERNEL { std::vector<Tensor> all{x, x}; for (auto& t : all) t = t.to(at::kFloat); all[1].data_ptr<float>(); ALL(x); }
// list_changed_by_an_algorithm: partly: integers, float32, float64
KERNEL { std::vector<Tensor> all{x, x.to(at::kFloat)}; std::reverse(all.begin(), all.end()); all[0].data_ptr<float>(); ALL(x); }
// endless_loop: partly: float32, float64
KERNEL { int64_t left = x.numel(); while (true) { if (--left <= 0) { FLOATS(x); break; } } }
// goto_past_a_check: partly: int16, int32, int64, float32
KERNEL { TORCH_CHECK(x.element_size() > 1); if (!x.is_floating_point()) goto done; x.data_ptr<float>(); done: ALL(x); }
// fall_through: int32, float16
KERNEL { switch (x.scalar_type()) { default: REFUSE; case at::kInt: break; case at::kFloat: consume(&x); case at::kHalf: x.data_ptr<at::Half>(); } }
// caught_by_class: partly: int64, float32, float64
KERNEL { try { if (x.dtype() == at::kInt) throw 1; FLOATS(x); } catch (const c10::Error&) { x.data_ptr<int64_t>(); } }
// thrown_again: int16, float32, float64
KERNEL { try { FLOATS(x); } catch (const std::exception&) { if (x.dtype() != at::kShort) throw; } }
// dtype_as_a_number: partly: uint8, int8, int16, int32
KERNEL { TORCH_CHECK(static_cast<int>(x.scalar_type()) < 4); ALL(x); }
// dtypes_in_order: partly: float32, float64
KERNEL { TORCH_CHECK(x.scalar_type() >= at::kFloat); ALL(x); }
// dtype_as_text: partly: float32
KERNEL { TORCH_CHECK(std::string(c10::toString(x.scalar_type())) == "Float"); ALL(x); }
// tensor_as_text: partly: float32
KERNEL { TORCH_CHECK(x.toString() == "CPUFloatType"); ALL(x); }
// dtype_from_the_implementation: partly: int32, float32
KERNEL { TORCH_CHECK(x.unsafeGetTensorImpl()->itemsize() == 4); ALL(x); }
// size_in_bytes: partly: int32, float32
KERNEL { TORCH_CHECK(x.nbytes() == x.numel() * 4); ALL(x); }
// bytes_of_the_storage: partly: int64, float64
KERNEL { TORCH_CHECK(x.storage().nbytes() >= x.numel() * 8); ALL(x); }
// size_divided_by_the_count: partly: int64, float64
KERNEL { TORCH_CHECK(x.nbytes() / x.numel() > 4); ALL(x); }
// width_as_a_remainder: int32, int64, float32, float64
KERNEL { TORCH_CHECK(x.element_size() % 4 == 0); ALL(x); }
// limits_of_the_type: partly: int16, int32, int64, float32, float64
KERNEL { AT_DISPATCH_ALL_TYPES(x.scalar_type(), "k", [&] { TORCH_CHECK(std::numeric_limits<scalar_t>::max() > 1000); }); }
// value_in_the_type: partly: float32, float64
KERNEL { AT_DISPATCH_ALL_TYPES(x.scalar_type(), "k", [&] { TORCH_CHECK(static_cast<scalar_t>(0.5) != 0); }); }
// options_compared: partly: float32
KERNEL { TORCH_CHECK(x.options().type_equal(at::zeros({1}).options())); ALL(x); }
// legacy_type: float32
KERNEL { TORCH_CHECK(x.type().scalarType() == at::kFloat); ALL(x); }
// type_meta: float64
KERNEL { TORCH_CHECK(x.dtype() == caffe2::TypeMeta::Make<double>()); ALL(x); }
// memory_replaced: partly: integers, float32, float64
KERNEL { Tensor y = x.clone(); y.set_data(x.to(at::kFloat)); y.data_ptr<float>(); ALL(x); }
// memory_replaced_through_a_copy: partly: integers, float32, float64
KERNEL { Tensor y = x.clone(), same = y; same.set_data(x.to(at::kFloat)); y.data_ptr<float>(); ALL(x); }
// sum_widens: integers
KERNEL { x.sum().data_ptr<int64_t>(); ALL(x); }
// number_promotes: integers, float32
KERNEL { (x * 0.5).data_ptr<float>(); ALL(x); }
// number_from_the_caller: partly: integers, float32
KERNEL { double scale = mode; (x * scale).data_ptr<float>(); ALL(x); }
// tensor_without_dimensions: partly: float32
KERNEL { (x + at::ones({}, at::kDouble)).data_ptr<float>(); ALL(x); }
// in_place_with_a_fraction: partly: float32, float64
KERNEL { auto y = x.clone(); y *= 0.5; ALL(y); }
// in_place_with_another_dtype: partly: float32, float64
KERNEL { auto y = x.clone(); y.add_(at::ones_like(x, at::kFloat)); ALL(y); }
// torch_call_that_refuses: partly: integers
KERNEL { at::bitwise_not(x); ALL(x); }
// output_of_another_dtype: partly: integers
KERNEL { auto out = at::empty({0}, at::kInt); at::add_out(out, x, x); ALL(x); }
// as_an_index: partly: int32, int64
KERNEL { at::zeros({4}).index_select(0, at::zeros({1}, x.options())); ALL(x); }
// gradient_wanted: partly: float32, float64
KERNEL { x.clone().requires_grad_(); ALL(x); }
// gradient_wanted_in_options: partly: float32, float64
KERNEL { torch::zeros({1}, x.options().requires_grad(true)); ALL(x); }
// filled_with_too_much: partly: int16, int32, int64, float32, float64
KERNEL { at::full({1}, 1000, x.options()); ALL(x); }
// negative_power: partly: float32, float64
KERNEL { x.pow(-1); ALL(x); }
// reinterpreted: int32, float32
KERNEL { TORCH_CHECK(x.element_size() == 4); x.view(at::kInt).data_ptr<int>(); ALL(x); }
// converted_only_if_needed: bool, integers, float32, float64, uint16/32/64
KERNEL { auto y = x.is_floating_point() ? x : x.to(at::kFloat); FLOATS(y); TORCH_CHECK(!x.is_complex()); }
// other_tensor_converted_to_it: float32, float64
KERNEL { auto y = w.to(x.dtype()); FLOATS(y); }
// same_dtype_as_a_checked_one: int16
KERNEL { TORCH_CHECK(x.dtype() == w.dtype()); w.data_ptr<int16_t>(); }
// different_dtypes: float64
KERNEL { TORCH_CHECK(x.dtype() != w.dtype()); w.data_ptr<float>(); FLOATS(x); }
// optional_dtype: int32, float32
KERNEL { std::optional<at::ScalarType> wanted; if (x.is_floating_point()) wanted = at::kFloat; TORCH_CHECK(x.dtype() == wanted.value_or(at::kInt)); }
// optional_without_a_value: float32, float64
KERNEL { std::optional<int> width; if (x.is_floating_point()) width = 0; TORCH_CHECK(width); ALL(x); }
// null_pointer_for_some_dtypes: float32
KERNEL { const char* name = nullptr; if (x.dtype() == at::kFloat) name = "f"; TORCH_CHECK(name != nullptr); ALL(x); }
// status_code: float32, float64
inline int status_of(const Tensor& t) { return t.is_floating_point() ? 0 : -1; }
KERNEL { if (int status = status_of(x)) REFUSE; ALL(x); }
// narrowing: uint8, int8, int16
KERNEL { uint8_t bits = x.element_size() * 64; TORCH_CHECK(bits != 0); ALL(x); }
// unsigned_difference: int32, int64, float32, float64
KERNEL { size_t spare = size_t(x.element_size()) - 4; TORCH_CHECK(spare < 100); ALL(x); }
// name_in_another_namespace: partly: float32
namespace loose { inline void check(const Tensor& t) {} }
namespace tight { inline void check(const Tensor& t) { t.data_ptr<float>(); } }
KERNEL { using namespace tight; check(x); ALL(x); }
// own_function_with_a_name_of_torch: integers, float32, float64
namespace mine { inline Tensor contiguous(const Tensor& t) { return t.to(at::kFloat); } }
KERNEL { mine::contiguous(x).data_ptr<float>(); ALL(x); }
// own_constant_with_a_name_of_torch: float64
constexpr auto kHalf = at::kDouble;
KERNEL { TORCH_CHECK(x.dtype() == kHalf); }
// own_alias_for_a_type: uint8, float64
typedef unsigned char byte_t;
using real = double;
KERNEL { if (x.is_floating_point()) x.data_ptr<real>(); else x.data_ptr<byte_t>(); }
// default_argument: int16
void require(const Tensor& t, at::ScalarType d = at::kShort);
void require(const Tensor& t, at::ScalarType d) { TORCH_CHECK(t.dtype() == d); }
KERNEL { require(x); }
// macro_that_returns: bool, float32, float64
#define DONE_IF(condition) do { if (condition) return; } while (0)
KERNEL { DONE_IF(x.dtype() == at::kBool); FLOATS(x); }
// work_in_parallel: int32
KERNEL { at::parallel_for(0, x.numel(), 1, [&](int64_t begin, int64_t end) { for (auto i = begin; i < end; i++) x.data_ptr<int>(); }); }
// launcher_with_many_flags: float32
#define FLAG(test, name, ...) [&] { if (test) { constexpr bool name = true; __VA_ARGS__(); } else { constexpr bool name = false; __VA_ARGS__(); } }()
template <typename T, bool A, bool B, bool C> void launch(int64_t n) { if constexpr (sizeof(T) == 8 && (A || !A)) REFUSE; }
KERNEL { AT_DISPATCH_FLOATING_TYPES(x.scalar_type(), "k", [&] { FLAG(fast, A, [&] { FLAG(mode == 1, B, [&] { FLAG(x.dim() == 2, C, [&] { launch<scalar_t, A, B, C>(mode); }); }); }); }); }
// constant_that_matters_in_the_third_call: float32, float64
template <int N> void stage(const Tensor& t) { if constexpr (N == 3) TORCH_CHECK(t.is_floating_point()); }
KERNEL { stage<1>(x); stage<2>(x); stage<3>(x); ALL(x); }
