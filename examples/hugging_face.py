"""A `transformers` model, built from a configuration, as a decoder. From this folder:

glaudio train signals.h5 -o run --decoder hugging_face:Bert --decoder-options layers=2
"""

from torch import Tensor, nn
from transformers import BertConfig, BertModel


class Bert(nn.Module):
    def __init__(self, width: int, samples: int, layers: int = 1) -> None:
        super().__init__()
        config = BertConfig(
            vocab_size=1,
            hidden_size=width,
            intermediate_size=2 * width,
            num_hidden_layers=layers,
            num_attention_heads=4,
            max_position_embeddings=samples,
        )
        self.bert = BertModel(config, add_pooling_layer=False)

    def forward(self, x: Tensor) -> Tensor:
        """From (batch, time, width) to (batch, width)."""
        return self.bert(inputs_embeds=x).last_hidden_state.mean(1)
