/* A user's program in C. It loads the model file that it is given. */

#include <stdio.h>
#include <tickgraph/tickgraph.h>

int main(int count, char** words) {
  tg_model* model = NULL;
  size_t size = 0;
  if (count != 2 || tg_load(words[1], TG_FLOAT, NULL, &model) || tg_flat_size(model, &size)) {
    puts(tg_message());
    return 1;
  }
  printf("%d parameters, from C\n", (int)size);
  tg_model_free(model);
  return size > 0 ? 0 : 1;
}
