/* All that LAPACK takes from libgfortran. A Fortran string is padded with spaces. */

#include <stddef.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): gfortran chooses the names. */
void _gfortran_concat_string(size_t size, char* result, size_t first_size, const char* first,
                             size_t second_size, const char* second) {
  for (size_t index = 0; index < size; ++index) {
    if (index < first_size) {
      result[index] = first[index];
    } else {
      result[index] = index - first_size < second_size ? second[index - first_size] : ' ';
    }
  }
}
/* NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming) */
