import pixels
import torch

pixels.resize(torch.linspace(0, 1, 75).view(1, 3, 5, 5), 37, "bilinear")
pixels.look_up(torch.linspace(0, 1, 32).view(8, 4), torch.tensor([7, 0, 5]), torch.zeros(3, 4))
pixels.save(torch.linspace(0, 1, 20), "/tmp/pixels-results.txt")
