// Calls the log_likelihood() of a user's OpenCL C, which follows all other code. LANES is 1.

typedef struct {
  PARAMETER_MEMBERS
  real end_of_parameters;
} Parameters;

typedef struct {
  DATA_MEMBERS
  int end_of_data;
} Data;

real log_likelihood(const Parameters* p, const Data* d);

INLINE void model_log_likelihood(Constants constants, const real* position, wide* out, RowTeam team) {
  union {
    Parameters named;
    real elements[sizeof(Parameters) / sizeof(real)];
  } parameters;
  unpack_parameters(constants, position, parameters.elements);
  Data data;
  FILL_DATA
  *out = log_likelihood(&parameters.named, &data);
}
